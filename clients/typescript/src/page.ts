interface Reply<Item> {
  data: Item[];
  has_more: boolean;
}

/** One page of documents or hits. Iterating over it goes on through every later page. */
export class MemoryPage<Item> implements AsyncIterable<Item> {
  readonly object = "list";
  readonly data: Item[];
  readonly has_more: boolean;
  readonly #next: (() => Promise<MemoryPage<Item>>) | undefined;

  constructor({ data, has_more }: Reply<Item>, after: (last: Item) => Promise<MemoryPage<Item>>) {
    this.data = data;
    this.has_more = has_more;
    // Taken now, since the caller may sort or empty `data`.
    const last = data.at(-1);
    this.#next = has_more && last !== undefined ? () => after(last) : undefined;
  }

  hasNextPage(): boolean {
    return this.#next !== undefined;
  }

  async getNextPage(): Promise<MemoryPage<Item>> {
    if (!this.#next) throw new RangeError("this is the last page; ask hasNextPage() first");
    return this.#next();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Item> {
    for (let page: MemoryPage<Item> = this; ; page = await page.getNextPage()) {
      yield* page.data;
      if (!page.hasNextPage()) return;
    }
  }
}
