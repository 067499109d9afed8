// Usage: batchrun --records orders.jsonl --worker --pick pallets=/pallets -- node worker.js
const lines = require('node:readline').createInterface({ input: process.stdin });

lines.on('line', (line) => {
  const { id, record } = JSON.parse(line);
  const answer = record.qty > 0
    ? { pallets: Math.ceil(record.qty / 4) }
    : { error: 'nothing was ordered' };
  console.log(JSON.stringify({ id, ...answer }));
});
