// A client of GitHub's results service, which keeps caches and artifacts. It moves files as the official one does.
const { once } = require('node:events');
const fs = require('node:fs');
const { text } = require('node:stream/consumers');
const { pipeline } = require('node:stream/promises');

const MiB = 1 << 20;
const maxSingleUpload = 128 * MiB;
const blockSize = 64 * MiB;
const parallelBlocks = 8;

// send resolves to the answer, whose body is unread. The request's body is a string or a stream.
async function send(url, options, body = '') {
  const request = require(url.startsWith('https:') ? 'node:https' : 'node:http').request(url, options);
  const sent = typeof body === 'string' ? request.end(body) : pipeline(body, request);
  const [[answer]] = await Promise.all([once(request, 'response'), sent]);
  if (answer.statusCode >= 300) {
    throw new Error(`${answer.statusCode}: ${await text(answer)}`);
  }
  return answer;
}

// ask resolves to a method's answer, even if that is not ok.
exports.ask = async (method, request) => {
  const url = new URL(`/twirp/github.actions.results.api.v1.${method}`, process.env.ACTIONS_RESULTS_URL);
  const headers = { authorization: `Bearer ${process.env.ACTIONS_RUNTIME_TOKEN}`, 'content-type': 'application/json' };
  return JSON.parse(await text(await send(url.href, { method: 'POST', headers }, JSON.stringify(request))));
};

exports.call = async (method, request) => {
  const answer = await exports.ask(method, request);
  if (!answer.ok) {
    throw new Error(`${method} answered ${JSON.stringify(answer)}`);
  }
  return answer;
};

async function put(url, headers, body) {
  await text(await send(url, { method: 'PUT', headers }, body));
}

exports.upload = async (url, file) => {
  const { size } = fs.statSync(file);
  if (size <= maxSingleUpload) {
    return put(url, { 'x-ms-blob-type': 'BlockBlob', 'content-length': size }, fs.createReadStream(file));
  }
  const ids = Array.from({ length: Math.ceil(size / blockSize) }, (_, index) => btoa(String(index).padStart(8, '0')));
  const unsent = ids.entries();
  const sendBlocks = async () => {
    for (const [index, id] of unsent) {
      const start = index * blockSize;
      const length = Math.min(blockSize, size - start);
      const block = fs.createReadStream(file, { start, end: start + length - 1 });
      await put(`${url}&comp=block&blockid=${encodeURIComponent(id)}`, { 'content-length': length }, block);
    }
  };
  await Promise.all(Array.from({ length: parallelBlocks }, sendBlocks));
  return put(`${url}&comp=blocklist`, {}, `<BlockList>${ids.map((id) => `<Latest>${id}</Latest>`).join('')}</BlockList>`);
};

exports.download = async (url, file) => pipeline(await send(url, {}), fs.createWriteStream(file));
