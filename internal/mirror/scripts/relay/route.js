// How the relay reaches GitHub: directly or through a proxy, as the job's steps would.
'use strict';
const { once } = require('node:events');
const http = require('node:http');
const https = require('node:https');
const tls = require('node:tls');
const { endToEnd, send } = require('./messages');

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

  // forward sends a step's request to a URL.
  forward(url, req, body) {
    return this.send(url, { method: req.method, headers: endToEnd(req.headers) }, body);
  }
}

module.exports = { Route };
