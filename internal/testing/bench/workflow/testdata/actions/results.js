// A client of GitHub's results service, which keeps caches and artifacts.
const fs = require('node:fs');

async function send(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) {
    throw new Error(`${response.status}: ${await response.text()}`);
  }
  return response;
}

exports.call = async (method, request) => {
  const url = new URL(`/twirp/github.actions.results.api.v1.${method}`, process.env.ACTIONS_RESULTS_URL);
  const headers = { authorization: `Bearer ${process.env.ACTIONS_RUNTIME_TOKEN}`, 'content-type': 'application/json' };
  const response = await send(url, { method: 'POST', headers, body: JSON.stringify(request) });
  const answer = await response.json();
  if (!answer.ok) {
    throw new Error(`${method} answered ${JSON.stringify(answer)}`);
  }
  return answer;
};

exports.upload = (url, body) => send(url, { method: 'PUT', headers: { 'x-ms-blob-type': 'BlockBlob' }, body });

exports.download = async (url, file) => fs.promises.writeFile(file, (await send(url)).body);
