// The relay is what a job's steps talk to in place of GitHub's results service. It lives with the worker,
// so a step does not notice if the manager stops. It offers cache requests to the mirror, and sends
// all others to GitHub. So it does with whatever the mirror declines, or does not finish.
'use strict';
const crypto = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const https = require('node:https');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { buffer } = require('node:stream/consumers');
const { Readable } = require('node:stream');
const { pipeline } = require('node:stream/promises');
const tls = require('node:tls');

const [socketPath, workDir, sharing] = process.argv.slice(2);
const ownDir = path.join(workDir, '_pitcrew');
const secret = crypto.randomUUID();

// How long the mirror may be silent, in milliseconds. The cache action gives up after five seconds without a byte.
// A reservation gets longest, as GitHub refuses one that it gets a second time.
const patience = { lookUp: 10_000, reserve: 70_000, download: 3_500, upload: 30_000 };
const cacheService = '/twirp/github.actions.results.api.v1.CacheService';
const mirroredCalls = new Map([
  [`${cacheService}/GetCacheEntryDownloadURL`, patience.lookUp],
  [`${cacheService}/CreateCacheEntry`, patience.reserve],
]);

// How long a mirror or a route that did not answer in time is left alone, and how long GitHub has to answer a greeting.
const restAfterSilence = 30_000;
const greetingTimeout = 4_000;

const maxLinks = 10_000;
const maxCallBytes = 1 << 20;

// A blob comes from GitHub in parallel ranges, as the cache action would fetch it itself.
const ranges = { size: 4 << 20, parallel: 8, tries: 3 };

let ownURL;
let github; // the Route of the first greeting that worked
let mirrorRestsUntil = 0;
const signedURLs = new Map(); // by the id of the mirror's link

// Requests

// send resolves to the answer's head. The body is a Buffer, or a function that returns a stream.
function send(request, body) {
  return new Promise((resolve, reject) => {
    request.on('response', resolve).on('error', reject);
    if (typeof body === 'function') {
      pipeline(body(), request).catch(reject);
    } else {
      request.end(body);
    }
  });
}

// endToEnd returns the headers that describe a message, and not its connection.
function endToEnd(headers) {
  const isOwn = (name) => ['host', 'connection', 'keep-alive', 'transfer-encoding', 'expect'].includes(name) || name.startsWith('pitcrew-');
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !isOwn(name)));
}

function passOn(answer, res) {
  res.writeHead(answer.statusCode, endToEnd(answer.headers));
  return pipeline(answer, res);
}

// GitHub

// proxyFor follows the rules of the actions' own client.
function proxyFor(url, settings) {
  const host = url.hostname.toLowerCase();
  const port = url.port || (url.protocol === 'https:' ? 443 : 80);
  const exempts = (entry) => entry === '*' || [host, `${host}:${port}`].some((name) => name === entry || name.endsWith(entry.replace(/^\.?/, '.')));
  const entries = (settings.noProxy ?? '').toLowerCase().split(',').map((entry) => entry.trim());
  const proxy = url.protocol === 'https:' ? settings.httpsProxy : settings.httpProxy;
  if (!proxy || host === 'localhost' || host.startsWith('127.') || entries.filter(Boolean).some(exempts)) {
    return undefined;
  }
  return new URL(proxy.includes('://') ? proxy : `http://${proxy}`);
}

async function openTunnel(proxy, target, ca) {
  const headers = { host: target };
  if (proxy.username) {
    const login = `${decodeURIComponent(proxy.username)}:${decodeURIComponent(proxy.password)}`;
    headers['proxy-authorization'] = `Basic ${Buffer.from(login).toString('base64')}`;
  }
  const request = clientOf(proxy).request(proxy.origin, { method: 'CONNECT', path: target, headers, agent: false, ca });
  const [answer, socket] = await once(request.end(), 'connect');
  if (answer.statusCode !== 200) {
    socket.destroy();
    throw new Error(`the proxy answered ${answer.statusCode}`);
  }
  return socket;
}

const clientOf = (url) => (url.protocol === 'https:' ? https : http);

// A Route is one way to GitHub: its address, and a step's proxy and certificates.
class Route {
  #settings;
  #ca;
  #agents = new Map();

  constructor(settings) {
    this.results = new URL(settings.results);
    this.#settings = settings;
    this.#ca = settings.certificates ? [...tls.rootCertificates, settings.certificates] : undefined;
  }

  #newAgent(url) {
    const secureContext = url.protocol === 'https:' ? tls.createSecureContext({ ca: this.#ca }) : undefined;
    const agent = new (clientOf(url).Agent)({ keepAlive: true, secureContext });
    const proxy = proxyFor(url, this.#settings);
    if (proxy) {
      agent.createConnection = (options, done) => {
        const secure = (socket) => (secureContext ? tls.connect({ ...options, socket }) : socket);
        openTunnel(proxy, `${options.host}:${options.port}`, this.#ca).then((socket) => done(null, secure(socket)), done);
      };
    }
    return agent;
  }

  // send tries again on a new connection if one that was kept turns out to be closed.
  async send(url, options, body) {
    if (!this.#agents.has(url.origin)) {
      this.#agents.set(url.origin, this.#newAgent(url));
    }
    for (;;) {
      const request = clientOf(url).request(url, { ...options, agent: this.#agents.get(url.origin) });
      try {
        return await send(request, body);
      } catch (error) {
        if (!request.reusedSocket || !['ECONNRESET', 'EPIPE'].includes(error.code)) {
          throw error;
        }
      }
    }
  }
}

const askGitHub = (url, req, body) => github.send(url, { method: req.method, headers: endToEnd(req.headers) }, body);

// hello answers a shim. A step is sent here only if the relay has reached GitHub with that step's own settings.
const greetings = new Map();
async function hello(req, res) {
  if (req.headers.authorization !== secret) {
    return res.writeHead(403).end();
  }
  const settings = (await buffer(req)).toString();
  if (!github && !greetings.has(settings)) {
    greetings.set(settings, tryRoute(settings));
  }
  const works = await greetings.get(settings);
  return res.writeHead(works ? 204 : 502).end();
}

// tryRoute resolves to whether the settings have become the way to GitHub.
async function tryRoute(settings) {
  try {
    const route = new Route(JSON.parse(settings));
    const answer = await route.send(route.results, { method: 'HEAD', signal: AbortSignal.timeout(greetingTimeout) });
    answer.resume();
    github ??= route;
    return github === route;
  } catch {
    setTimeout(() => greetings.delete(settings), restAfterSilence);
    return false;
  }
}

// fetchRange yields a blob's bytes from start up to end. After a break or a stall, it goes on from where it was.
async function* fetchRange(signed, etag, start, end) {
  for (let failures = 0; start < end; ) {
    try {
      const answer = await github.send(signed, { headers: { range: `bytes=${start}-${end - 1}`, 'if-match': etag } });
      if (answer.statusCode !== 206 || answer.headers['content-length'] !== String(end - start)) {
        answer.destroy();
        throw new Error(`GitHub answered ${answer.statusCode}`);
      }
      for await (const chunk of answer.setTimeout(patience.download, () => answer.destroy())) {
        start += chunk.length;
        failures = 0;
        yield chunk;
      }
    } catch (error) {
      if (++failures === ranges.tries) {
        throw error;
      }
    }
  }
}

// fetchRanges yields the same, while the next few ranges are already being fetched.
async function* fetchRanges(signed, etag, start, end) {
  const ahead = [];
  try {
    while (start < end || ahead.length > 0) {
      for (; start < end && ahead.length < ranges.parallel; start += ranges.size) {
        const range = Readable.from(fetchRange(signed, etag, start, Math.min(start + ranges.size, end)), { objectMode: false, highWaterMark: 2 * ranges.size });
        range.on('error', () => {}).read(0); // an error is thrown when its turn comes
        ahead.push(range);
      }
      yield* ahead.shift();
    }
  } finally {
    ahead.forEach((range) => range.destroy());
  }
}

// The mirror

// askMirror resolves to undefined unless the mirror serves the request.
async function askMirror(req, body, timeout) {
  if (Date.now() < mirrorRestsUntil) {
    return undefined;
  }
  const headers = { ...endToEnd(req.headers), 'pitcrew-results': github.results.href, 'pitcrew-relay': ownURL };
  const request = http.request({ socketPath, agent: false, method: req.method, path: req.url, headers, timeout });
  const giveUp = () => {
    mirrorRestsUntil = Date.now() + restAfterSilence;
    request.destroy();
  };
  request.once('timeout', giveUp);
  const answer = await send(request, body).catch(() => undefined);
  request.off('timeout', giveUp);
  if (answer?.headers['pitcrew-served']) {
    return answer;
  }
  request.destroy();
  return undefined;
}

// parseHead reads the start of the mirror's answer, which it writes in one piece.
function parseHead(data) {
  const length = data.indexOf('\r\n\r\n');
  const [statusLine, ...lines] = data.toString('latin1', 0, length).split('\r\n');
  const headers = Object.fromEntries(lines.map((line) => line.split(/: (.*)/)).map(([name, value]) => [name.toLowerCase(), value]));
  return { status: Number(statusLine.split(' ')[1]), headers, body: data.subarray(length + 4) };
}

// copyFromMirror sends the step what the mirror gives of a download. It resolves to the part of the blob that is
// still missing, which is empty after a whole answer, or to undefined if the mirror has declined.
//
// It reads the socket into one large buffer, which takes a third of the CPU time that node's HTTP client does.
async function copyFromMirror(req, res) {
  if (Date.now() < mirrorRestsUntil) {
    return undefined;
  }
  let missing;
  const onData = (size, data) => {
    let body = data.subarray(0, size);
    if (!missing) {
      const head = parseHead(body);
      if (!head.headers['pitcrew-served']) {
        socket.destroy();
        return false;
      }
      res.writeHead(head.status, endToEnd(head.headers));
      missing = partOf(head.headers);
      body = head.body;
      socket.setTimeout(patience.download);
    }
    missing.start += body.length;
    res.write(body, () => socket.resume());
    return false; // the buffer is in use until then
  };
  const onSilence = () => {
    if (res.writableLength > 0) {
      socket.setTimeout(patience.download); // it is the step that is slow
      return;
    }
    if (!missing) {
      mirrorRestsUntil = Date.now() + restAfterSilence;
    }
    socket.destroy();
  };
  const socket = net.connect({ path: socketPath, timeout: patience.lookUp, onread: { buffer: Buffer.allocUnsafe(1 << 20), callback: onData } });
  socket.on('timeout', onSilence).on('error', () => {});
  res.on('close', () => socket.destroy());
  const headers = Object.entries({ ...endToEnd(req.headers), host: 'mirror', connection: 'close' }).map(([name, value]) => `${name}: ${value}`);
  socket.write([`GET ${req.url} HTTP/1.1`, ...headers, '', ''].join('\r\n'));
  await new Promise((resolve) => socket.on('close', resolve));
  return missing;
}

// readWhole resolves to undefined if the answer is cut short.
function readWhole(answer) {
  answer.once('timeout', () => answer.destroy());
  return buffer(answer).catch(() => undefined);
}

// Steps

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

// call serves a request to the results service.
async function call(req, res) {
  const body = await readCall(req);
  if (!body) {
    return res.writeHead(413, { connection: 'close' }).end();
  }
  req.headers['content-length'] = body.length;
  const timeout = mirroredCalls.get(req.url);
  const answer = timeout && (await askMirror(req, body, timeout));
  const text = answer && (await readWhole(answer));
  if (!text) {
    // The path is joined as text, so that one such as //host cannot name another host.
    return passOn(await askGitHub(new URL(github.results.origin + req.url), req, body), res);
  }
  if (answer.headers['pitcrew-link']) {
    rememberLink(answer.headers['pitcrew-link'], answer.headers['pitcrew-signed-url']);
  }
  return res.writeHead(answer.statusCode, endToEnd(answer.headers)).end(text);
}

// partOf says which part of which blob an answer carries.
function partOf(headers) {
  const start = Number(/^bytes (\d+)/.exec(headers['content-range'])?.[1] ?? 0);
  return { etag: headers.etag, start, end: start + Number(headers['content-length']) };
}

// copyFromGitHub begins the step's answer, and resolves to the part of the blob that is still missing, if any.
async function copyFromGitHub(req, res, signed) {
  const answer = await askGitHub(signed, req);
  const part = partOf(answer.headers);
  const isBlob = [200, 206].includes(answer.statusCode) && part.etag && part.end > part.start;
  if (!isBlob) {
    return passOn(answer, res);
  }
  res.writeHead(answer.statusCode, endToEnd(answer.headers));
  if (part.end - part.start > ranges.size) {
    answer.destroy(); // parallel ranges are faster
    return part;
  }
  const whole = await readWhole(answer.setTimeout(patience.download));
  if (!whole) {
    return part;
  }
  res.end(whole);
  return undefined;
}

// download sends the step what the mirror has, and whatever is then missing from GitHub.
async function download(req, res, signed) {
  const missing = (await copyFromMirror(req, res)) ?? (await copyFromGitHub(req, res, signed));
  if (missing && !res.destroyed) {
    await pipeline(fetchRanges(signed, missing.etag, missing.start, missing.end), res);
  }
}

// upload first writes the request to a file, so that it can be sent a second time.
async function upload(req, res, signed) {
  const file = path.join(ownDir, crypto.randomUUID());
  try {
    await pipeline(req, fs.createWriteStream(file, { mode: 0o600, highWaterMark: 1 << 20 }));
    req.headers['content-length'] = fs.statSync(file).size;
    const body = () => fs.createReadStream(file, { highWaterMark: 1 << 20 });
    const answer = await askMirror(req, body, patience.upload);
    const text = answer && (await readWhole(answer));
    if (text) {
      return res.writeHead(answer.statusCode, endToEnd(answer.headers)).end(text);
    }
    return await passOn(await askGitHub(signed, req, body), res);
  } finally {
    fs.rmSync(file, { force: true });
  }
}

// blob serves a link. What the step has added to its query, such as a block's id, is added to GitHub's URL.
async function blob(req, res, query) {
  const known = signedURLs.get(query.get('sig'));
  if (!known) {
    return res.writeHead(403).end();
  }
  query.delete('sig');
  const signed = new URL([known, query.toString()].filter(Boolean).join(known.includes('?') ? '&' : '?'));
  switch (req.method) {
    case 'GET':
      return download(req, res, signed);
    case 'PUT':
      return upload(req, res, signed);
    default:
      return passOn(await askGitHub(signed, req), res);
  }
}

async function serve(req, res) {
  if (req.url === '/pitcrew/hello') {
    return hello(req, res);
  }
  if (!github || !req.url.startsWith('/')) {
    return res.writeHead(403).end();
  }
  const url = new URL(ownURL + req.url);
  return url.pathname === '/pitcrew/blob' ? blob(req, res, url.searchParams) : call(req, res);
}

// fail answers as a gateway does, so that the clients try again.
function fail(res, error) {
  if (res.headersSent) {
    res.destroy();
    return;
  }
  const message = `PitCrew's relay could not finish a request to GitHub: ${error.code ?? error.message}`;
  res.writeHead(502, { 'content-type': 'application/json' }).end(JSON.stringify({ code: 'unavailable', msg: message }));
}

// Start

// ownAddress is one that inner containers can reach too, if there are any.
function ownAddress() {
  const outward = Object.values(os.networkInterfaces()).flat().find((address) => address.family === 'IPv4' && !address.internal);
  return sharing === 'shared' ? outward.address : '127.0.0.1';
}

process.title = 'pitcrew-relay'; // jobs run `pkill node`
const server = http.createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (req, res) => serve(req, res).catch((error) => fail(res, error)));
server.listen(0, ownAddress(), () => {
  ownURL = `http://${server.address().address}:${server.address().port}`;
  fs.mkdirSync(ownDir, { recursive: true });
  fs.writeFileSync(path.join(ownDir, 'relay.json'), JSON.stringify({ url: ownURL, secret }));
  process.on('uncaughtException', () => {}); // one broken request must not end the others
  fs.writeSync(3, server.address().address);
  fs.closeSync(3);
});
