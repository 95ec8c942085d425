// Takes Pokea's events into PostgreSQL, on Node.js 26.
//
//   npm install pg standardwebhooks
//   POKEA_WEBHOOK_SECRET=whsec_... POKEA_MODE=test SHOP_DATABASE=postgres://... PORT=3000 node receiver.mjs
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import pg from "pg";
import { Webhook } from "standardwebhooks";

if (!process.env.POKEA_WEBHOOK_SECRET) throw new Error("set POKEA_WEBHOOK_SECRET to the endpoint's secret");
const verifier = new Webhook(process.env.POKEA_WEBHOOK_SECRET);
const live = process.env.POKEA_MODE !== "test";
const pool = new pg.Pool({ connectionString: process.env.SHOP_DATABASE });
pool.on("error", console.error).on("connect", (db) => db.on("error", console.error)); // Or a lost connection is fatal.

// Runs in one transaction. Leave slow work, such as mail, to a job that reads the credits.
async function handle(db, { id, type, data }, body) {
  const added = await db.query("INSERT INTO pokea_events VALUES ($1, $2) ON CONFLICT DO NOTHING", [id, body]);
  if (added.rowCount === 0) return; // It was handled before.
  // An update can bring the reference that the success lacked.
  if (type === "payment.succeeded" || type === "payment.updated") {
    await db.query(
      `INSERT INTO credits SELECT $1, reference, $2 FROM orders
       WHERE reference = $3 AND currency = $4 AND amount <= $2 ON CONFLICT DO NOTHING`,
      [data.id, data.amount, data.reference, data.currency],
    );
  } else if (type === "payment.reversed") {
    await db.query("DELETE FROM credits WHERE payment = $1", [data.id]);
  }
}

async function receive(request) {
  if (!(Number(request.headers["content-length"]) <= 2 ** 21)) return [413, "too long"];
  // The signature covers the raw bytes. With Express, use express.raw(), not express.json().
  const body = (await buffer(request)).toString();
  let event;
  try {
    // It compares in constant time, tries each signature, and refuses a time over five minutes off.
    event = verifier.verify(body, request.headers);
  } catch {
    return [401, "wrong signature"];
  }
  if (event.livemode !== live) return [400, "wrong mode"];
  const db = await pool.connect();
  try {
    await db.query("BEGIN");
    await handle(db, event, body);
    await db.query("COMMIT");
  } catch (error) {
    db.release(true); // Closing the connection rolls back.
    throw error;
  }
  db.release();
  return [200, ""];
}

createServer(async (request, response) => {
  const [status, text] = await receive(request).catch((error) => {
    console.error(error);
    return [500, ""]; // Pokea will send it again.
  });
  response.writeHead(status).end(text);
}).listen(process.env.PORT ?? 3000, "127.0.0.1");
