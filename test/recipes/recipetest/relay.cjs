// usage: node --eval THIS_SCRIPT SOCKET
// Joins the standard streams to a server that is already running.
const socket = require("node:net").connect(process.argv[1]);
process.stdin.pipe(socket).pipe(process.stdout);
