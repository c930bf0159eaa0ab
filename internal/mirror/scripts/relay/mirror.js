// The relay's client of the mirror. Whatever it resolves to undefined for goes to GitHub.
'use strict';
const http = require('node:http');
const net = require('node:net');
const { endToEnd, partOf, readWhole, send } = require('./messages');
const { stallTime } = require('./ranges');

// How long the mirror may take to answer, in milliseconds. A reservation gets longest, as GitHub refuses a second one.
const patience = { lookUp: 10_000, reserve: 70_000, upload: 30_000 };
// How long a mirror that did not answer in time is left alone.
const restAfterSilence = 30_000;

// parseHead reads the start of the mirror's answer, which it writes in one piece.
function parseHead(data) {
  const length = data.indexOf('\r\n\r\n');
  const [statusLine, ...lines] = data.toString('latin1', 0, length).split('\r\n');
  const headers = Object.fromEntries(lines.map((line) => line.split(/: (.*)/)).map(([name, value]) => [name.toLowerCase(), value]));
  return { status: Number(statusLine.split(' ')[1]), headers, body: data.subarray(length + 4) };
}

class Mirror {
  #socketPath;
  #headers;
  #restsUntil = 0;

  // The URLs are those of GitHub's results service, and of the relay.
  constructor(socketPath, resultsURL, relayURL) {
    this.#socketPath = socketPath;
    this.#headers = { 'pitcrew-results': resultsURL, 'pitcrew-relay': relayURL };
  }

  #isResting() {
    return Date.now() < this.#restsUntil;
  }

  #rest() {
    this.#restsUntil = Date.now() + restAfterSilence;
  }

  // ask resolves to the mirror's whole answer.
  async ask(req, body, timeout) {
    if (this.#isResting()) {
      return undefined;
    }
    const headers = { ...endToEnd(req.headers), ...this.#headers };
    const request = http.request({ socketPath: this.#socketPath, agent: false, method: req.method, path: req.url, headers, timeout });
    request.once('timeout', () => {
      this.#rest();
      request.destroy();
    });
    const answer = await send(request, body).catch(() => undefined);
    const text = answer?.headers['pitcrew-served'] && (await readWhole(answer));
    request.destroy();
    return text ? { status: answer.statusCode, headers: answer.headers, text } : undefined;
  }

  // copyTo sends the step what the mirror gives of a download. It resolves to the part of the blob that is
  // still missing, which is empty after a whole answer, or to undefined if the mirror has declined.
  //
  // It reads the socket into one large buffer, which takes less than half the CPU time that node's HTTP client does.
  async copyTo(req, res) {
    if (this.#isResting()) {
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
        socket.setTimeout(stallTime);
      }
      missing.start += body.length;
      res.write(body, () => socket.resume());
      return false; // the buffer is in use until then
    };
    const onSilence = () => {
      if (res.writableLength > 0) {
        socket.setTimeout(stallTime); // it is the step that is slow
        return;
      }
      if (!missing) {
        this.#rest();
      }
      socket.destroy();
    };
    const onread = { buffer: Buffer.allocUnsafe(1 << 20), callback: onData };
    const socket = net.connect({ path: this.#socketPath, timeout: patience.lookUp, onread });
    socket.on('timeout', onSilence).on('error', () => {});
    res.on('close', () => socket.destroy());
    const headers = Object.entries({ ...endToEnd(req.headers), host: 'mirror', connection: 'close' }).map(([name, value]) => `${name}: ${value}`);
    socket.write([`GET ${req.url} HTTP/1.1`, ...headers, '', ''].join('\r\n'));
    await new Promise((resolve) => socket.on('close', resolve));
    return missing;
  }
}

module.exports = { Mirror, patience };
