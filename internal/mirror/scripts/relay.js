// The relay is what a job's steps talk to in place of GitHub's results service. It lives with the worker,
// so a step does not notice if the manager stops. It offers cache requests to the mirror, and sends
// all others to GitHub. So it does with whatever the mirror declines, or does not finish.
'use strict';
const crypto = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const https = require('node:https');
const os = require('node:os');
const path = require('node:path');
const { buffer, json } = require('node:stream/consumers');
const { pipeline } = require('node:stream/promises');
const tls = require('node:tls');

const [socketPath, workDir, sharing] = process.argv.slice(2);
const ownDir = path.join(workDir, '_pitcrew');
const secret = crypto.randomUUID();

const mirroredCall = /^\/twirp\/github\.actions\.results\.api\.v1\.CacheService\/(GetCacheEntryDownloadURL|CreateCacheEntry)$/;

// How long the mirror may be silent, in milliseconds. The cache action gives up after five seconds without a byte.
const patience = { call: 10_000, download: 3_500, upload: 30_000 };
// How long a mirror that did not answer in time is left alone, and how long GitHub has to answer the first greeting.
const restAfterSilence = 30_000;
const greetingTimeout = 4_000;
const maxLinks = 10_000;

let ownURL;
let github; // how to reach it, from the first greeting that worked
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

// hello answers a shim. Steps are sent here only once the relay has reached GitHub itself.
const greetings = new Map();
async function hello(req, res) {
  if (req.headers.authorization !== secret) {
    return res.writeHead(403).end();
  }
  const settings = await json(req);
  const key = JSON.stringify(settings);
  if (!github && !greetings.has(key)) {
    greetings.set(key, tryRoute(new Route(settings)));
  }
  await greetings.get(key);
  return res.writeHead(github?.results.href === new URL(settings.results).href ? 204 : 502).end();
}

async function tryRoute(route) {
  try {
    const answer = await route.send(route.results, { method: 'HEAD', signal: AbortSignal.timeout(greetingTimeout) });
    answer.resume();
    github ??= route;
  } catch {
    // The step goes to GitHub itself.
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

// call serves a request to the results service. Those are small.
async function call(req, res) {
  const body = await buffer(req);
  req.headers['content-length'] = body.length;
  const answer = mirroredCall.test(req.url) ? await askMirror(req, body, patience.call) : undefined;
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

// copyUntilSilent writes what comes to the step, and resolves to its length, however the answer ends.
function copyUntilSilent(answer, res) {
  return new Promise((resolve) => {
    let copied = 0;
    answer.on('data', (chunk) => (copied += chunk.length)).setTimeout(patience.download);
    // A step that reads slowly is no silence of the mirror's.
    answer.on('timeout', () => (res.writableNeedDrain ? answer.setTimeout(patience.download) : answer.destroy()));
    answer.on('error', () => {}).on('close', () => resolve(copied));
    res.on('close', () => answer.destroy());
    answer.pipe(res, { end: false });
  });
}

async function download(req, res, signed) {
  const answer = await askMirror(req, undefined, patience.call);
  if (!answer) {
    return passOn(await askGitHub(signed, req), res);
  }
  res.writeHead(answer.statusCode, endToEnd(answer.headers));
  const length = Number(answer.headers['content-length']);
  const copied = await copyUntilSilent(answer, res);
  if (copied === length || res.destroyed) {
    return res.end();
  }
  const start = Number(/^bytes (\d+)/.exec(answer.headers['content-range'])?.[1] ?? 0);
  const headers = { range: `bytes=${start + copied}-${start + length - 1}`, 'if-match': answer.headers.etag };
  const rest = await github.send(signed, { headers });
  if (rest.statusCode !== 206) {
    rest.destroy();
    throw new Error(`GitHub answered ${rest.statusCode}`);
  }
  return pipeline(rest, res);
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
      return passOn(await askGitHub(signed, req, await buffer(req)), res);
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
  fs.closeSync(3);
});
