// Restores what cache-save.js saved, and fails on a miss.
const { execFileSync } = require('node:child_process');
const { call, download } = require('./results');

async function main() {
  const entry = await call('CacheService/GetCacheEntryDownloadURL', { key: process.env.INPUT_KEY, version: process.env.INPUT_PATH });
  const archive = `${process.env.RUNNER_TEMP}/restored.tzst`;
  await download(entry.signed_download_url, archive);
  execFileSync('tar', ['-Pxf', archive, '--use-compress-program=unzstd'], { stdio: 'inherit' });
}

main();
