/** Prices are in dollars for a million tokens. */
export interface ModelSettings {
  url: string;
  name: string;
  inputPrice: number;
  outputPrice: number;
  /** What the endpoint calls its limit on output. */
  limitField: string;
}

export interface Usage {
  model_calls: number;
  input_tokens: number;
  output_tokens: number;
  cost_usd: number;
}

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string | null;
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

interface Completion {
  choices?: { message: Message }[];
  usage?: { prompt_tokens?: number; completion_tokens?: number };
}

const OUTPUT_TOKENS = 1024;
/** For what a provider wraps around messages and tools. */
const TEMPLATE_TOKENS = 1024;

export const noUsage = (): Usage => ({ model_calls: 0, input_tokens: 0, output_tokens: 0, cost_usd: 0 });

/** An OpenAI-compatible endpoint that is never sent a call that could cost more than is left. */
export class CappedModel {
  readonly usage = noUsage();

  constructor(
    private readonly settings: ModelSettings,
    private readonly cap: number,
  ) {}

  async complete(messages: Message[], tools: object[]): Promise<Message> {
    const { url, name, limitField } = this.settings;
    const body = JSON.stringify({ model: name, messages, tools, [limitField]: OUTPUT_TOKENS });
    // No token is shorter than a byte.
    const mostInput = Buffer.byteLength(body) + TEMPLATE_TOKENS;
    if (this.usage.cost_usd + this.#price(mostInput, OUTPUT_TOKENS) > this.cap) {
      throw new Error("the next call to the model could pass the cap on cost");
    }
    let completion: Completion = {};
    try {
      completion = await post(`${url.replace(/\/+$/, "")}/chat/completions`, body);
    } finally {
      // A call that fails, or reports no usage, may still be billed in full.
      this.#charge(completion.usage?.prompt_tokens ?? mostInput, completion.usage?.completion_tokens ?? OUTPUT_TOKENS);
    }
    const message = completion.choices?.[0]?.message;
    if (!message) throw new Error("the model's reply has no message");
    return message;
  }

  #price(input: number, output: number): number {
    return (input * this.settings.inputPrice + output * this.settings.outputPrice) / 1e6;
  }

  #charge(input: number, output: number): void {
    this.usage.model_calls++;
    this.usage.input_tokens += input;
    this.usage.output_tokens += output;
    this.usage.cost_usd += this.#price(input, output);
  }
}

async function post(url: string, body: string): Promise<Completion> {
  const key = process.env.OPENAI_API_KEY;
  const headers = { "Content-Type": "application/json", ...(key ? { Authorization: `Bearer ${key}` } : {}) };
  const signal = AbortSignal.timeout(120_000);
  const response = await fetch(url, { method: "POST", headers, body, redirect: "error", signal });
  if (!response.ok) throw new Error(`the model's endpoint answered ${response.status}`);
  return (await response.json()) as Completion;
}
