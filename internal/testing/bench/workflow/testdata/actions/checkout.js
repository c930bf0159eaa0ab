// Fetches the job's commit into the workspace.
const { execFileSync } = require('node:child_process');

const env = process.env;
const login = Buffer.from(`x-access-token:${env.INPUT_TOKEN}`).toString('base64');
const gitEnv = { ...env, GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'http.extraheader', GIT_CONFIG_VALUE_0: `Authorization: Basic ${login}` };
const git = (...args) => execFileSync('git', args, { env: gitEnv, stdio: 'inherit' });

git('init', '--initial-branch=main');
git('fetch', '--depth=1', `${env['INPUT_GITHUB-SERVER-URL']}/${env.INPUT_REPOSITORY}`, env.GITHUB_SHA);
git('checkout', '--detach', 'FETCH_HEAD');
