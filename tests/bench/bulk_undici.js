// Usage: node bulk_undici.js SCHEMA FILE URL  Checks each line of FILE, reshapes it, and POSTs 500
// at a time over 8 connections. It keeps neither a journal nor a report.
const fs = require("node:fs");
const { StringDecoder } = require("node:string_decoder");
const Ajv = require("ajv/dist/2020");
const { Agent, request } = require("undici");

const [schema, file, url] = process.argv.slice(2);
const validate = new Ajv().compile(JSON.parse(fs.readFileSync(schema, "utf8")));
const dispatcher = new Agent({ connections: 8 });
const headers = { "content-type": "application/json" };

function* lines() {
    const fd = fs.openSync(file), block = Buffer.allocUnsafe(1 << 16), decoder = new StringDecoder();
    let rest = "";
    for (let size; (size = fs.readSync(fd, block)); ) {
        const whole = (rest + decoder.write(block.subarray(0, size))).split("\n");
        rest = whole.pop();
        yield* whole;
    }
    if (rest) yield rest;
}

function* batches() {
    let docs = [];
    for (const line of lines()) {
        const order = JSON.parse(line);
        if (validate(order))
            docs.push({ _id: order.id, state: order.status, email: order.customer.email, lines: order.items });
        else process.exitCode = 1;
        if (docs.length === 500) yield docs.splice(0);
    }
    if (docs.length) yield docs;
}

async function work(source) {
    for (const docs of source) {
        const reply = await request(url, { dispatcher, method: "POST", headers, body: JSON.stringify({ docs }) });
        if ((await reply.body.json()).ok !== true) process.exitCode = 1;
    }
}

const source = batches();
Promise.all(Array.from({ length: 8 }, () => work(source))).then(() => dispatcher.close());
