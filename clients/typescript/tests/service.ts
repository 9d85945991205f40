import { after } from "node:test";
import { KeepsakeClient } from "keepsake";
import { Sandbox } from "../scripts/sandbox.js";

/** A real server that lasts until the file's tests end, and a client for the owner of its store. */
export async function startService(prepare?: (sandbox: Sandbox) => Record<string, string>, flags: string[] = []) {
  const sandbox = new Sandbox();
  after(() => sandbox.close());
  const owner = await sandbox.credentials("owner", "--owner");
  const url = await sandbox.serve(flags, prepare?.(sandbox));
  const client = new KeepsakeClient(url, owner.token);
  return {
    sandbox,
    url,
    owner,
    client,
    newSpace: async () => (await client.createSpace("test")).id,
    async join(name: string) {
      const credentials = await sandbox.credentials(name);
      return { ...credentials, client: new KeepsakeClient(url, credentials.token) };
    },
  };
}
