import { type KeyOrOptions, send, type Transport } from "./transport.js";
import type { Action, MemoryRecipe, Observation, RetrievalOptions, WorkflowInput, WorkflowResult } from "./types.js";

type Reply<Name extends Action> = Promise<WorkflowResult<Name>>;

/** Tasks, recipes and watches for one space. `journal` names a journal that is shared with you, in place of your own. */
export class KeepsakeWorkflows {
  readonly #space: string | undefined;
  readonly #transport: Transport;
  readonly #journal: string | undefined;

  /** With no `space`, the transport chooses one, as `memory_service` does. */
  constructor(space: string | undefined, transport: Transport, journal?: string) {
    this.#space = space;
    this.#transport = transport;
    this.#journal = journal;
  }

  /** Explains the workflow, with an example of each step. */
  help(options?: KeyOrOptions): Reply<"help"> {
    return this.#send("help", {}, options);
  }

  /** Saves a goal as a task that you, or another agent, can resume later. */
  start(goal: string, input?: Omit<WorkflowInput<"start">, "goal">, options?: KeyOrOptions): Reply<"start"> {
    return this.#send("start", { ...input, goal }, options);
  }

  /** Lists tasks, newest first, 20 to a page. */
  tasks(cursor?: string | null, options?: KeyOrOptions): Reply<"tasks"> {
    return this.#send("tasks", { cursor }, options);
  }

  /** Retrieves evidence for a task's goal, and records it as the task's premises. The version rises by two. */
  run(task: string, version: number, retrieval?: RetrievalOptions, options?: KeyOrOptions): Reply<"run"> {
    return this.#send("run", { task_id: task, expected_version: version, retrieval }, options);
  }

  /** Runs a task with the options of a recipe, which must be at `recipeVersion`. */
  runRecipe(
    task: string,
    version: number,
    recipe: string,
    recipeVersion: number,
    options?: KeyOrOptions,
  ): Reply<"run"> {
    const pin = { id: recipe, version: recipeVersion };
    return this.#send("run", { task_id: task, expected_version: version, recipe: pin }, options);
  }

  /** Records how work on a task ended, and what comes next. */
  finish(
    task: string,
    version: number,
    status: WorkflowInput<"finish">["status"],
    nextAction: string,
    options?: KeyOrOptions,
  ): Reply<"finish"> {
    return this.#send("finish", { task_id: task, expected_version: version, status, next_action: nextAction }, options);
  }

  /** Reads a task, its next step and the state of each premise. `true`, or a selection, also retrieves afresh. */
  resume(
    task: string,
    retrieve: boolean | NonNullable<WorkflowInput<"resume">["selection"]> = false,
    options?: KeyOrOptions,
  ): Reply<"resume"> {
    const how = typeof retrieve === "string" ? { retrieve: true, selection: retrieve } : { retrieve };
    return this.#send("resume", { task_id: task, ...how }, options);
  }

  /** Records how useful a task's evidence was, or whether the work passed. */
  feedback(outcome: WorkflowInput<"feedback">, options?: KeyOrOptions): Reply<"feedback"> {
    return this.#send("feedback", outcome, options);
  }

  /** Returns a task's last run, with its evidence and candidates read again. */
  exportEpisode(task: string, options?: KeyOrOptions): Reply<"export_episode"> {
    return this.#send("export_episode", { task_id: task }, options);
  }

  /** Copies an observation's evidence into this space, and opens an interrupted task on it. */
  importEpisode(
    observation: Observation,
    input?: Omit<WorkflowInput<"import_episode">, "observation">,
    options?: KeyOrOptions,
  ): Reply<"import_episode"> {
    return this.#send("import_episode", { ...input, observation }, options);
  }

  /** Stores a recipe in this space. Publish a new version with `revise`. */
  saveRecipe(recipe: MemoryRecipe, options?: KeyOrOptions): Reply<"save_recipe"> {
    return this.#send("save_recipe", { recipe }, options);
  }

  /** Lists recipes as records, 20 to a page. */
  recipes(cursor?: string | null, options?: KeyOrOptions): Reply<"recipes"> {
    return this.#send("recipes", { cursor }, options);
  }

  /** Retrieves with a recipe's options. The version must be its current one. */
  useRecipe(recipe: string, version: number, question: string, options?: KeyOrOptions): Reply<"use_recipe"> {
    return this.#send("use_recipe", { id: recipe, version, task: question }, options);
  }

  /** Lists the space's events after a cursor, and saves no place. */
  changes(cursor?: number, ids?: string[], limit?: number, options?: KeyOrOptions): Reply<"changes"> {
    return this.#send("changes", { cursor, ids, limit }, options);
  }

  /** Starts following changes to these records and sources, or to all. */
  watch(name: string, ids?: string[], options?: KeyOrOptions): Reply<"watch"> {
    return this.#send("watch", { name, ids }, options);
  }

  /** Returns what has not been acknowledged. The second argument is a limit, or `{limit, wait_ms}`. */
  poll(name: string, input?: number | Omit<WorkflowInput<"poll">, "name">, options?: KeyOrOptions): Reply<"poll"> {
    return this.#send("poll", { ...(typeof input === "number" ? { limit: input } : input), name }, options);
  }

  /** Moves a watch past what you have handled. Pass the poll's whole `acknowledgement`. */
  ack(name: string, acknowledgement: Omit<WorkflowInput<"ack">, "name">, options?: KeyOrOptions): Reply<"ack"> {
    return this.#send("ack", { ...acknowledgement, name }, options);
  }

  /** Stops a watch. */
  unwatch(name: string, version: number, options?: KeyOrOptions): Reply<"unwatch"> {
    return this.#send("unwatch", { name, expected_version: version }, options);
  }

  #send<Name extends Action>(action: Name, fields: object, options: KeyOrOptions | undefined): Reply<Name> {
    // A transport need not be JSON, which would drop undefined fields by itself.
    const given = Object.entries({ journal_space_id: this.#journal, ...fields, action });
    const input = Object.fromEntries(given.filter(([, value]) => value !== undefined));
    const space = this.#space === undefined ? {} : { space_id: this.#space };
    return send(this.#transport, { operation: "workflow", ...space, input }, options);
  }
}
