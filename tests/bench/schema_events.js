// Writes events.schema.json, a oneOf of 100 kinds of event; events.jsonl, which fits it; and
// bad-events.jsonl, where every record has a field of the wrong type.
const fs = require('fs');

const KINDS = 100;
const object = (properties) => ({ type: 'object', required: Object.keys(properties), properties });
const user = object({ name: { type: 'string', maxLength: 50 }, roles: { type: 'array', uniqueItems: true } });
const kind = (k) => object({
  id: { type: 'integer' },
  user: { $ref: '#/$defs/user' },
  kind: { const: `kind.${k}` },
  data: object({ [`field${k}`]: { type: 'string' } }),
});

function write(path, count, field) {
  const lines = Array.from({ length: count }, (_, id) => {
    const k = (id * 37) % KINDS;
    const event = { id, user: { name: `user ${id}`, roles: ['a', 'b'] }, kind: `kind.${k}`, data: { [`field${k}`]: field } };
    return `${JSON.stringify(event)}\n`;
  });
  fs.writeFileSync(path, lines.join(''));
}

const oneOf = Array.from({ length: KINDS }, (_, k) => kind(k));
const $schema = 'https://json-schema.org/draft/2020-12/schema';
fs.writeFileSync('events.schema.json', JSON.stringify({ $schema, $defs: { user }, oneOf }));
write('events.jsonl', 40000, 'text');
write('bad-events.jsonl', 40000, 0);
