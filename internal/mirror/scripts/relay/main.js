// The relay is what a job's steps talk to in place of GitHub's results service. It lives with the worker,
// so a step does not notice if the manager stops. It offers cache requests to the mirror, and sends
// all others to GitHub. So it does with whatever the mirror declines, or does not finish.
'use strict';
const crypto = require('node:crypto');
const fs = require('node:fs');
const http = require('node:http');
const os = require('node:os');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { Mirror } = require('./mirror');
const { Route } = require('./route');
const { serveStep } = require('./steps');

const [socketPath, workDir, sharing] = process.argv.slice(2);
const dir = path.join(workDir, '_pitcrew');
const secret = crypto.randomUUID();

// How long GitHub has to answer a greeting, and how long a failure is remembered, in milliseconds.
const greetingTimeout = 4_000;
const failureLasts = 30_000;

let ownURL;
// relay is what serveStep needs. The first greeting that works sets it.
let relay;
const greetings = new Map();

// hello answers a shim. A step is sent here only if the relay has reached GitHub with that step's own settings.
async function hello(req, res) {
  if (req.headers.authorization !== secret) {
    return res.writeHead(403).end();
  }
  const settings = await text(req);
  if (!relay && !greetings.has(settings)) {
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
    relay ??= { github: route, mirror: new Mirror(socketPath, route.results.href, ownURL), dir };
    return relay.github === route;
  } catch {
    setTimeout(() => greetings.delete(settings), failureLasts);
    return false;
  }
}

async function serve(req, res) {
  if (req.url === '/pitcrew/hello') {
    return hello(req, res);
  }
  if (!relay || !req.url.startsWith('/')) {
    return res.writeHead(403).end();
  }
  return serveStep(relay, req, res);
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

// ownAddress is one that inner containers can reach too, if there are any.
function ownAddress() {
  const outward = Object.values(os.networkInterfaces()).flat().find((address) => address.family === 'IPv4' && !address.internal);
  return sharing === 'shared' ? outward.address : '127.0.0.1';
}

process.title = 'pitcrew-relay'; // jobs run `pkill node`
const server = http.createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (req, res) => serve(req, res).catch((error) => fail(res, error)));
server.listen(0, ownAddress(), () => {
  ownURL = `http://${server.address().address}:${server.address().port}`;
  fs.mkdirSync(dir, { recursive: true });
  fs.writeFileSync(path.join(dir, 'relay.json'), JSON.stringify({ url: ownURL, secret }));
  process.on('uncaughtException', () => {}); // one broken request must not end the others
  fs.writeSync(3, server.address().address);
  fs.closeSync(3);
});
