// This stands in for one of the runner's nodes. It points an action's cache calls at the worker's
// relay, and then runs the action in this process. If the relay does not answer, it changes nothing.
//
// The runner sets ACTIONS_RESULTS_URL just before it starts node, so nothing earlier can change it.
// A shell script would not do: dash drops variables such as INPUT_RESTORE-KEYS.
'use strict';
const fs = require('node:fs');
const path = require('node:path');

const env = process.env;
const args = process.argv.slice(2);

// findRelay returns what the relay wrote in the work folder, which a job's container has too.
function findRelay() {
  if (!env.ACTIONS_CACHE_SERVICE_V2 || !env.ACTIONS_RESULTS_URL || env.PITCREW_MIRROR === 'off') {
    return undefined;
  }
  try {
    const relay = JSON.parse(fs.readFileSync(path.join(env.RUNNER_TEMP, '../_pitcrew/relay.json')));
    return env.ACTIONS_RESULTS_URL.startsWith(relay.url) ? undefined : relay;
  } catch {
    return undefined;
  }
}

function extraCertificates() {
  try {
    return fs.readFileSync(env.NODE_EXTRA_CA_CERTS, 'utf8');
  } catch {
    return '';
  }
}

// greet tells the relay how this step reaches GitHub, and resolves to whether the relay can do so too.
function greet(relay) {
  const settings = JSON.stringify({
    results: env.ACTIONS_RESULTS_URL,
    httpProxy: env.http_proxy || env.HTTP_PROXY,
    httpsProxy: env.https_proxy || env.HTTPS_PROXY,
    noProxy: env.no_proxy || env.NO_PROXY,
    certificates: extraCertificates(),
  });
  const options = { method: 'POST', agent: false, headers: { authorization: relay.secret }, signal: AbortSignal.timeout(5000) };
  return new Promise((resolve) => {
    require('node:http')
      .request(`${relay.url}/pitcrew/hello`, options, (answer) => resolve(answer.resume().statusCode === 204))
      .on('error', () => resolve(false))
      .end(settings);
  });
}

function useRelay(relay) {
  env.ACTIONS_RESULTS_URL = `${relay.url}/`;
  // Azure's client sends plain HTTP to any of these.
  if (Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))) {
    const host = new URL(relay.url).hostname;
    for (const [name, list] of Object.entries({ no_proxy: env.no_proxy || env.NO_PROXY, NO_PROXY: env.NO_PROXY || env.no_proxy })) {
      env[name] = list ? `${list},${host}` : host;
    }
  }
}

function runScript() {
  process.argv = [process.argv[0], path.resolve(args[0]), ...args.slice(1)];
  require('node:module').runMain();
}

// Node's own options, as in `node --version`, need a new process.
function runNode() {
  const node = require('node:child_process').spawnSync(process.execPath, args, { stdio: 'inherit' });
  process.exit(node.status ?? 1);
}

async function main() {
  const relay = findRelay();
  if (relay && (await greet(relay).catch(() => false))) {
    useRelay(relay);
  }
  const namesScript = args.length > 0 && !args[0].startsWith('-');
  setImmediate(namesScript ? runScript : runNode); // outside the promise, so that errors show as usual
}

main();
