// Usage: node library.js chain|map|sleeps|calls COUNT. The runtime's work in library.c, in Node.
const { Worker, isMainThread, parentPort } = require('worker_threads');
const { setTimeout: sleep } = require('timers/promises');

const AT_ONCE = 64;
const THREADS = 2;
const wanted = Number(process.argv[3]);
let done = 0;
const count = () => void done++;

function chain() {
  let promise = Promise.resolve();
  for (let i = 0; i < wanted; i++) promise = promise.then(count);
}

// Loops that share a counter are the leanest limited map that JavaScript has.
async function map(start = (item) => Promise.resolve(item)) {
  const results = new Array(wanted);
  let next = 0;
  async function loop() {
    for (let i; (i = next++) < wanted; ) results[i] = await start(i).then(count);
  }
  await Promise.all(Array.from({ length: AT_ONCE }, loop));
}

function sleeps() {
  for (let i = 0; i < wanted; i++) sleep(i % 10).then(count);
}

async function calls() {
  const waiting = new Map();
  const workers = Array.from({ length: THREADS }, () =>
    new Worker(__filename).on('message', (item) => {
      waiting.get(item)();
      waiting.delete(item);
    }));
  await map((item) => new Promise((resolve) => {
    waiting.set(item, resolve);
    workers[item % THREADS].postMessage(item);
  }));
  workers.forEach((worker) => worker.terminate());
}

if (isMainThread) {
  process.on('exit', () => (process.exitCode = Number(done !== wanted)));
  ({ chain, map, sleeps, calls })[process.argv[2]]();
} else {
  parentPort.on('message', (item) => parentPort.postMessage(item));
}
