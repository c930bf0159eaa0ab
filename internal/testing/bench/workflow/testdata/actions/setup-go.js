// Downloads Go into the tool cache, and puts it on the PATH of later steps.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { download } = require('./results');

async function main() {
  const archive = `${process.env.RUNNER_TEMP}/go.tar.gz`;
  await download(process.env.INPUT_URL, archive);
  execFileSync('tar', ['-xzf', archive, '-C', process.env.RUNNER_TOOL_CACHE], { stdio: 'inherit' });
  fs.appendFileSync(process.env.GITHUB_PATH, `${process.env.RUNNER_TOOL_CACHE}/go/bin\n`);
}

main();
