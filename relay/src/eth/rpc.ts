export interface RpcCall {
  method: string;
  params: unknown[];
}

export interface RpcFailure {
  code: number;
  message: string;
  /** What a call reverted with, or more of the node's words. */
  data?: string;
}

export interface RpcAnswer {
  result?: unknown;
  error?: RpcFailure;
}

export interface Rpc {
  /** One answer for each call, in order and all from one node. Throws if no node answers. */
  batch(calls: readonly RpcCall[]): Promise<RpcAnswer[]>;
  /** Moves on to another node, if there is one. */
  rotate?(): void;
}

/** Sends one HTTP request to a node. */
export type Post = (
  body: string,
) => Promise<{ status: number; text: string; retryAfter?: string | null }>;

/** The node is out of reach, or said something that cannot be right. Trying again is safe. */
export class NodeError extends Error {
  override readonly name = "NodeError";
}
