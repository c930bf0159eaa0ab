// Restores what cache-save.js saved. As in the official action, an error is a miss, and a miss fails only on request.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { ask, download } = require('./results');

const env = process.env;
const restoreKeys = (env['INPUT_RESTORE-KEYS'] ?? '').split('\n').filter(Boolean);
const archive = `${env.RUNNER_TEMP}/restored.tzst`;

// restore resolves to the key that matched, if one did.
async function restore() {
  const entry = await ask('CacheService/GetCacheEntryDownloadURL', { key: env.INPUT_KEY, restore_keys: restoreKeys, version: env.INPUT_PATH });
  if (!entry.ok) {
    return undefined;
  }
  await download(entry.signed_download_url, archive);
  execFileSync('tar', ['-Pxf', archive, '--use-compress-program=unzstd'], { stdio: 'inherit' });
  return entry.matched_key;
}

async function main() {
  const key = await restore().catch((error) => console.log(`::warning::Failed to restore: ${error.message}`));
  fs.rmSync(archive, { force: true });
  if (key) {
    fs.appendFileSync(env.GITHUB_OUTPUT, `cache-hit=${key === env.INPUT_KEY}\n`);
    console.log(`Cache restored from key: ${key}`);
    return;
  }
  console.log(`Cache not found for input keys: ${[env.INPUT_KEY, ...restoreKeys].join(', ')}`);
  if (env['INPUT_FAIL-ON-CACHE-MISS'] === 'true') {
    process.exitCode = 1;
  }
}

main();
