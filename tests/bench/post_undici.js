// Usage: node post_undici.js FILE URL LIMIT  Parses each line of FILE and POSTs it, LIMIT at a time.
const { readFileSync } = require("node:fs");
const { Agent, request } = require("undici");

const [file, url, limit] = process.argv.slice(2);
const lines = readFileSync(file, "utf8").trim().split("\n").values();
const dispatcher = new Agent({ connections: Number(limit) });
const headers = { "content-type": "application/json" };

async function work() {
    for (const line of lines) {
        JSON.parse(line);
        const reply = await request(url, { dispatcher, method: "POST", headers, body: line });
        await reply.body.text();
        if (reply.statusCode !== 200) process.exitCode = 1;
    }
}

Promise.all(Array.from({ length: Number(limit) }, work)).then(() => dispatcher.close());
