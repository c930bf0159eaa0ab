// Uploads one file as an artifact, as it is.
const crypto = require('node:crypto');
const fs = require('node:fs');
const { call, upload } = require('./results');

async function main() {
  const name = process.env.INPUT_NAME;
  const content = fs.readFileSync(process.env.INPUT_PATH);
  const artifact = await call('ArtifactService/CreateArtifact', { name });
  await upload(artifact.signed_upload_url, process.env.INPUT_PATH);
  const hash = crypto.createHash('sha256').update(content).digest('hex');
  await call('ArtifactService/FinalizeArtifact', { name, hash: `sha256:${hash}` });
}

main();
