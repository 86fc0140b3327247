// Loaded before the server, which has no option for another API address.
import http from "node:http";
import https from "node:https";
import { registerHooks } from "node:module";

const mock = new URL(process.env.MOCK_URL);

https.request = (options, callback) =>
  http.request({ ...options, host: mock.hostname, port: mock.port, agent: undefined }, callback);

// keytar is a native module that only an install script builds. The server imports
// it for the system's keychain, which a token from the environment does not need.
registerHooks({
  resolve: (specifier, context, next) =>
    specifier === "keytar" ? { url: "data:text/javascript,export default {}", shortCircuit: true } : next(specifier, context),
});
