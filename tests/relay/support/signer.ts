// Models of Clef and Web3Signer, from their sources, with ethers doing the signing.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { getAddress, type Wallet } from "ethers";

export async function startSigner(kind: "clef" | "web3signer", wallet: Wallet) {
  const signTransaction = ({ gas, from, ...tx }) =>
    wallet.signTransaction({ ...tx, gasLimit: gas, type: tx.gasPrice ? 0 : 2, ...signer.edits });
  const signTypedData = ({ domain, types: { EIP712Domain, ...types }, message }) =>
    wallet.signTypedData(domain, types, { ...message, ...signer.edits });

  const methods = {
    clef: {
      account_version: () => "6.1.0",
      async account_signTransaction(tx, method) {
        // Unless it is started with --advanced, each of its warnings is a refusal.
        if (tx.to && tx.to !== getAddress(tx.to)) throw new Error("Invalid checksum");
        if (tx.to && tx.data !== "0x" && !method)
          throw new Error("the ABI signature could not be found");
        return { raw: await signTransaction(tx), tx };
      },
      account_signTypedData: (_, data) => signTypedData(data),
    },
    web3signer: {
      eth_signTransaction(tx, ...more) {
        if (more.length > 0) throw new Error("Invalid params");
        return signTransaction(tx);
      },
      eth_signTypedData: (_, text) => signTypedData(JSON.parse(text)),
    },
  }[kind];

  const server = createServer(async (request, response) => {
    const { id, method, params } = await json(request);
    // Web3Signer passes other methods on to a node, which it need not have.
    if (!methods[method]) return void response.writeHead(504).end();
    try {
      if (signer.isLocked) throw new Error("Request denied");
      response.end(
        JSON.stringify({ jsonrpc: "2.0", id, result: await methods[method](...params) }),
      );
    } catch ({ message }) {
      response.writeHead(kind === "clef" ? 200 : 400);
      response.end(JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32000, message } }));
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const signer = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** What it changes before it signs. */
    edits: {},
    isLocked: false,
  };
  return signer;
}
