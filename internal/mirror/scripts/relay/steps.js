// Serves the steps' requests: from the mirror if it can, and otherwise from GitHub.
'use strict';
const crypto = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { pipeline } = require('node:stream/promises');
const { endToEnd, partOf, passOn, readWhole } = require('./messages');
const { patience } = require('./mirror');
const { fetchRanges, rangeSize, stallTime } = require('./ranges');

const cacheService = '/twirp/github.actions.results.api.v1.CacheService';
const mirroredCalls = new Map([
  [`${cacheService}/GetCacheEntryDownloadURL`, patience.lookUp],
  [`${cacheService}/CreateCacheEntry`, patience.reserve],
]);

const maxCallBytes = 1 << 20;
const maxLinks = 10_000;

// signedURLs holds GitHub's URLs, by the id of the mirror's link.
const signedURLs = new Map();

// rememberLink forgets the oldest if there are too many. BuildKit asks again for a link that is refused.
function rememberLink(id, signed) {
  signedURLs.set(id, signed);
  if (signedURLs.size > maxLinks) {
    signedURLs.delete(signedURLs.keys().next().value);
  }
}

// readCall resolves to undefined for a body that no call has, which it leaves unread.
async function readCall(req) {
  if (Number(req.headers['content-length']) > maxCallBytes) {
    return undefined;
  }
  const chunks = [];
  let size = 0;
  for await (const chunk of req.iterator({ destroyOnReturn: false })) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxCallBytes) {
      return undefined;
    }
  }
  return Buffer.concat(chunks);
}

function reply(res, answer) {
  res.writeHead(answer.status, endToEnd(answer.headers)).end(answer.text);
}

// call serves a request to the results service.
async function call({ github, mirror }, req, res) {
  const body = await readCall(req);
  if (!body) {
    return res.writeHead(413, { connection: 'close' }).end();
  }
  req.headers['content-length'] = body.length;
  const timeout = mirroredCalls.get(req.url);
  const answer = timeout && (await mirror.ask(req, body, timeout));
  if (!answer) {
    // The path is joined as text, so that one such as //host cannot name another host.
    return passOn(await github.forward(new URL(github.results.origin + req.url), req, body), res);
  }
  if (answer.headers['pitcrew-link']) {
    rememberLink(answer.headers['pitcrew-link'], answer.headers['pitcrew-signed-url']);
  }
  return reply(res, answer);
}

// copyFromGitHub begins the step's answer, and resolves to the part of the blob that is still missing, if any.
async function copyFromGitHub(github, req, res, signed) {
  const answer = await github.forward(signed, req);
  const part = partOf(answer.headers);
  const isBlob = [200, 206].includes(answer.statusCode) && part.etag && part.end > part.start;
  if (!isBlob) {
    return passOn(answer, res);
  }
  res.writeHead(answer.statusCode, endToEnd(answer.headers));
  if (part.end - part.start > rangeSize) {
    answer.destroy(); // parallel ranges are faster
    return part;
  }
  const whole = await readWhole(answer.setTimeout(stallTime));
  if (!whole) {
    return part;
  }
  res.end(whole);
  return undefined;
}

// download sends the step what the mirror has, and whatever is then missing from GitHub.
async function download({ github, mirror }, req, res, signed) {
  const missing = (await mirror.copyTo(req, res)) ?? (await copyFromGitHub(github, req, res, signed));
  if (missing && !res.destroyed) {
    await pipeline(fetchRanges(github, signed, missing.etag, missing.start, missing.end), res);
  }
}

// upload first writes the request to a file, so that it can be sent a second time.
async function upload({ github, mirror, dir }, req, res, signed) {
  const file = path.join(dir, crypto.randomUUID());
  try {
    await pipeline(req, fs.createWriteStream(file, { mode: 0o600, highWaterMark: 1 << 20 }));
    req.headers['content-length'] = fs.statSync(file).size;
    const body = () => fs.createReadStream(file, { highWaterMark: 1 << 20 });
    const answer = await mirror.ask(req, body, patience.upload);
    if (answer) {
      return reply(res, answer);
    }
    return await passOn(await github.forward(signed, req, body), res);
  } finally {
    fs.rmSync(file, { force: true });
  }
}

// blob serves a link. What the step has added to its query, such as a block's id, is added to GitHub's URL.
async function blob(relay, req, res, query) {
  const known = signedURLs.get(query.get('sig'));
  if (!known) {
    return res.writeHead(403).end();
  }
  query.delete('sig');
  const signed = new URL([known, query.toString()].filter(Boolean).join(known.includes('?') ? '&' : '?'));
  switch (req.method) {
    case 'GET':
      return download(relay, req, res, signed);
    case 'PUT':
      return upload(relay, req, res, signed);
    default:
      return passOn(await relay.github.forward(signed, req), res);
  }
}

// serveStep takes the relay's Route, its Mirror and its own folder, as github, mirror and dir.
function serveStep(relay, req, res) {
  const url = new URL(`http://relay${req.url}`);
  return url.pathname === '/pitcrew/blob' ? blob(relay, req, res, url.searchParams) : call(relay, req, res);
}

module.exports = { serveStep };
