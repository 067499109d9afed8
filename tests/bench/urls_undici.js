// Usage: node urls_undici.js LIST LIMIT  GETs each URL, LIMIT at a time, and reads every body.
const { readFileSync } = require("node:fs");
const { Agent, request } = require("undici");

const urls = readFileSync(process.argv[2], "utf8").trim().split("\n").values();
const limit = Number(process.argv[3]);
const dispatcher = new Agent({ connections: limit });

async function work() {
    for (const url of urls) {
        const { statusCode, body } = await request(url, { dispatcher });
        await body.dump();
        if (statusCode !== 200) process.exitCode = 1;
    }
}

Promise.all(Array.from({ length: limit }, work)).then(() => dispatcher.close());
