// Checks the files named ours.*, and writes theirs.*, with sm-crypto's defaults.
const assert = require("node:assert");
const fs = require("node:fs");
const { sm2 } = require("sm-crypto");

/** @param {string} name */
const ours = (name) => fs.readFileSync(`ours.sm2.${name}`, "utf8").trim();
const message = fs.readFileSync("message", "utf8");

assert(sm2.doVerifySignature(message, ours("sig"), ours("pub")));
assert.equal(sm2.doDecrypt(ours("enc"), ours("key")), message);

const { privateKey, publicKey } = sm2.generateKeyPairHex();
fs.writeFileSync("theirs.sm2.key", privateKey);
fs.writeFileSync("theirs.sm2.pub", publicKey);
fs.writeFileSync("theirs.sm2.sig", sm2.doSignature(message, privateKey));
fs.writeFileSync("theirs.sm2.enc", sm2.doEncrypt(message, publicKey));
