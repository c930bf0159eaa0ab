// HTTP messages, as both the mirror's side and GitHub's need them.
'use strict';
const { buffer } = require('node:stream/consumers');
const { pipeline } = require('node:stream/promises');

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

// readWhole resolves to undefined if the answer is cut short.
function readWhole(answer) {
  answer.once('timeout', () => answer.destroy());
  return buffer(answer).catch(() => undefined);
}

// partOf says which part of which blob an answer carries.
function partOf(headers) {
  const start = Number(/^bytes (\d+)/.exec(headers['content-range'])?.[1] ?? 0);
  return { etag: headers.etag, start, end: start + Number(headers['content-length']) };
}

module.exports = { endToEnd, partOf, passOn, readWhole, send };
