// Saves a folder in the cache. It runs the same programs as the official action.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { call, upload } = require('./results');

async function main() {
  const name = { key: process.env.INPUT_KEY, version: process.env.INPUT_PATH };
  const archive = `${process.env.RUNNER_TEMP}/saved.tzst`;
  execFileSync('tar', ['-Pcf', archive, '--use-compress-program=zstdmt', process.env.INPUT_PATH], { stdio: 'inherit' });
  const content = fs.readFileSync(archive);
  const entry = await call('CacheService/CreateCacheEntry', name);
  await upload(entry.signed_upload_url, content);
  await call('CacheService/FinalizeCacheEntryUpload', { ...name, size_bytes: String(content.length) });
}

main();
