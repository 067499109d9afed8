// Usage: node urls_slow.js LIST  Answers /N after N ms, and lists one slow URL and 400 quick ones.
const { renameSync, writeFileSync } = require("node:fs");
const { createServer } = require("node:http");

const server = createServer((request, response) =>
    setTimeout(() => response.end("ok"), Number(request.url.slice(1))));

server.listen(0, "127.0.0.1", () => {
    const url = `http://127.0.0.1:${server.address().port}`;
    const list = process.argv[2];
    writeFileSync(`${list}.tmp`, `${url}/2000\n` + `${url}/50\n`.repeat(400));
    renameSync(`${list}.tmp`, list);
});
