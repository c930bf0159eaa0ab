// Fetches a blob from GitHub in parallel ranges, as the cache action would itself.
'use strict';
const { Readable } = require('node:stream');

const rangeSize = 4 << 20;
const parallelRanges = 8;
const rangeTries = 3;
// stallTime is in milliseconds. The cache action gives up after five seconds without a byte.
const stallTime = 3_500;

// fetchRange yields a blob's bytes from start up to end. After a break or a stall, it goes on from where it was.
async function* fetchRange(github, signed, etag, start, end) {
  for (let failures = 0; start < end; ) {
    try {
      const answer = await github.send(signed, { headers: { range: `bytes=${start}-${end - 1}`, 'if-match': etag } });
      if (answer.statusCode !== 206 || answer.headers['content-length'] !== String(end - start)) {
        answer.destroy();
        throw new Error(`GitHub answered ${answer.statusCode}`);
      }
      for await (const chunk of answer.setTimeout(stallTime, () => answer.destroy())) {
        start += chunk.length;
        failures = 0;
        yield chunk;
      }
    } catch (error) {
      if (++failures === rangeTries) {
        throw error;
      }
    }
  }
}

// fetchRanges yields the same, while the next few ranges are already being fetched.
async function* fetchRanges(github, signed, etag, start, end) {
  const ahead = [];
  try {
    while (start < end || ahead.length > 0) {
      for (; start < end && ahead.length < parallelRanges; start += rangeSize) {
        const chunks = fetchRange(github, signed, etag, start, Math.min(start + rangeSize, end));
        const range = Readable.from(chunks, { objectMode: false, highWaterMark: 2 * rangeSize });
        range.on('error', () => {}).read(0); // an error is thrown when its turn comes
        ahead.push(range);
      }
      yield* ahead.shift();
    }
  } finally {
    ahead.forEach((range) => range.destroy());
  }
}

module.exports = { fetchRanges, rangeSize, stallTime };
