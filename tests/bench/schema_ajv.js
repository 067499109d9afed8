// Usage: node schema_ajv.js SCHEMA PATH. Checks a folder of JSON files, or a JSON Lines file.
// Synchronous reads and large blocks are the fastest ways that Node has for these.
const fs = require('fs');
const { StringDecoder } = require('string_decoder');
const Ajv = require('ajv/dist/2020');

const [schema, path] = process.argv.slice(2);
const validate = new Ajv().compile(JSON.parse(fs.readFileSync(schema, 'utf8')));

function check(text) {
  if (!validate(JSON.parse(text))) process.exitCode = 1;
}

function checkLines(fd) {
  const block = Buffer.allocUnsafe(1 << 16);
  const decoder = new StringDecoder();
  let rest = '';
  for (let size; (size = fs.readSync(fd, block)); ) {
    const lines = (rest + decoder.write(block.subarray(0, size))).split('\n');
    rest = lines.pop();
    lines.forEach(check);
  }
  if (rest) check(rest);
}

if (fs.statSync(path).isDirectory())
  for (const name of fs.readdirSync(path)) check(fs.readFileSync(`${path}/${name}`, 'utf8'));
else checkLines(fs.openSync(path));
