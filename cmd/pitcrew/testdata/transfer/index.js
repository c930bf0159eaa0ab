// An action that moves bytes through GitHub's results service. Unlike the official ones, it never tries again, and any error fails it.
const { execFileSync } = require('node:child_process');
const crypto = require('node:crypto');
const { once } = require('node:events');
const { json, text } = require('node:stream/consumers');

const env = process.env;
const key = env.INPUT_KEY;
const digest = (bytes) => crypto.createHash('sha256').update(bytes).digest();

// content differs for each key, so a restore knows what to expect.
const content = () => crypto.createCipheriv('aes-256-ctr', digest(key), Buffer.alloc(16)).update(Buffer.alloc(Number(env.INPUT_SIZE)));

async function send(url, options, body) {
  const request = require(url.startsWith('https:') ? 'node:https' : 'node:http').request(url, options);
  const [answer] = await once(request.end(body), 'response');
  if (answer.statusCode >= 300) {
    throw new Error(`${answer.statusCode}: ${await text(answer)}`);
  }
  return answer;
}

async function call(method, request) {
  const url = `${env.ACTIONS_RESULTS_URL}twirp/github.actions.results.api.v1.${method}`;
  const headers = { authorization: `Bearer ${env.ACTIONS_RUNTIME_TOKEN}`, 'content-type': 'application/json' };
  const answer = await json(await send(url, { method: 'POST', headers }, JSON.stringify(request)));
  if (!answer.ok) {
    throw new Error(`${method} answered ${JSON.stringify(answer)}`);
  }
  return answer;
}

const upload = async (to) => text(await send(to.signed_upload_url, { method: 'PUT', headers: { 'x-ms-blob-type': 'BlockBlob' } }, content()));

const commands = {
  async save() {
    await upload(await call('CacheService/CreateCacheEntry', { key, version: '1' }));
    await call('CacheService/FinalizeCacheEntryUpload', { key, version: '1', size_bytes: env.INPUT_SIZE });
  },

  // After the first bytes, it waits for an answer from the URL in the input `pause`, if there is one.
  async restore() {
    const entry = await call('CacheService/GetCacheEntryDownloadURL', { key, version: '1' });
    const chunks = [];
    for await (const chunk of await send(entry.signed_download_url, {})) {
      if (env.INPUT_PAUSE && chunks.length === 0) {
        await text(await send(env.INPUT_PAUSE, {}));
      }
      chunks.push(chunk);
    }
    if (!Buffer.concat(chunks).equals(content())) {
      throw new Error('the restored bytes are not those that were saved');
    }
  },

  async artifact() {
    await upload(await call('ArtifactService/CreateArtifact', { name: key }));
    await call('ArtifactService/FinalizeArtifact', { name: key, hash: `sha256:${digest(content()).toString('hex')}` });
  },

  // A script step would not get the service's address and token.
  shell: () => execFileSync('sh', ['-ec', env.INPUT_SCRIPT], { stdio: 'inherit' }),
};

commands[env.INPUT_COMMAND]();
