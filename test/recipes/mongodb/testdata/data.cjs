// usage: node data.cjs seed|list URI
// seed resets the cluster. list prints each collection with its documents' states.
const { MongoClient } = require("mongodb");

const databases = ["app", "app_dev", "app_test"];
const collections = ["drafts", "orders"];

async function seed(db) {
  await db.dropDatabase();
  for (const name of collections) {
    await db.collection(name).insertOne({ _id: 1, state: name });
  }
}

async function list(db) {
  const found = await db.listCollections().toArray();
  for (const name of found.map((collection) => collection.name).sort()) {
    const states = await db.collection(name).distinct("state");
    console.log(`${db.databaseName}.${name} [${states}]`);
  }
}

async function main(verb, uri) {
  const client = new MongoClient(uri);
  for (const name of databases) {
    await { seed, list }[verb](client.db(name));
  }
  await client.close();
}

main(...process.argv.slice(2));
