// Saves a folder in the cache. It runs the same programs as the official action, and like it only warns of an error.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { call, upload } = require('./results');

const archive = `${process.env.RUNNER_TEMP}/saved.tzst`;

async function save() {
  const name = { key: process.env.INPUT_KEY, version: process.env.INPUT_PATH };
  execFileSync('tar', ['-Pcf', archive, '--use-compress-program=zstdmt', process.env.INPUT_PATH], { stdio: 'inherit' });
  const entry = await call('CacheService/CreateCacheEntry', name);
  await upload(entry.signed_upload_url, archive);
  await call('CacheService/FinalizeCacheEntryUpload', { ...name, size_bytes: String(fs.statSync(archive).size) });
  console.log(`Cache saved with key: ${name.key}`);
}

save()
  .catch((error) => console.log(`::warning::Failed to save: ${error.message}`))
  .finally(() => fs.rmSync(archive, { force: true }));
