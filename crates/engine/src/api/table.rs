//! The table of operations. HTTP routes, OpenAPI, MCP schemas, `keepsake api` and the reference all come from it.

use crate::memory::retrieval::Search;
use keepsake_model::Scope;
use schemars::JsonSchema;

use super::capabilities::Capabilities;
use super::dispatch::run_with_json;
use super::guide::Help;
use super::workflow::Workflow;
use crate::core::operation::KeyUse::{NotNeeded, ReadOnly, Required, SometimesRequired, Unrepeatable};
use crate::core::operation::Reach::{Client, Local, Workflow as Action};
use crate::core::operation::Runs::{AtCaller, AtStore, AtStoreWithFiles};
use crate::core::operation::Vocabulary::{Documents, Engram, Memory};
use crate::core::operation::{Descriptor, KeyUse, Operation, Reach, Runs, Vocabulary};
use crate::core::place::BoundSubmodule;
use crate::documents::{
    DocsCreate, DocsCreateProfile, DocsDelete, DocsHistory, DocsLint, DocsList, DocsMove, DocsRegisterNode,
    DocsRegistry, DocsResolve, DocsRetrieve, DocsSearch, DocsUpdate,
};
use crate::engram::{
    MemCapturePassive, MemCompare, MemContext, MemCurrentProject, MemDelete, MemDoctor, MemGetObservation, MemJudge,
    MemListProjects, MemMergeProjects, MemPin, MemReview, MemSave, MemSavePrompt, MemSearch, MemSessionEnd,
    MemSessionStart, MemSessionSummary, MemStats, MemSuggestTopicKey, MemTimeline, MemUnpin, MemUpdate, StartSession,
};
use crate::features::assistance::{
    AssistCancel, AssistClaim, AssistCreate, AssistDelegate, AssistFinish, AssistGet, AssistHeartbeat, AssistJobs,
    AssistRead,
};
use crate::features::beliefs::{
    GraphAlias, GraphApply, GraphCascadeRetract, GraphContradict, GraphContradictions, GraphEdges, GraphExplain,
    GraphExport, GraphHistory, GraphImport, GraphIntents, GraphNeighbours, GraphQuery, GraphQueue, GraphReplay,
    GraphResolve, GraphRetrieve, GraphScore, GraphStale, GraphStats, GraphTasks, GraphUpdateMany,
};
use crate::features::conversations::{Brief, BriefStored, Sessions, TrackSession};
use crate::features::learning::{
    Approve, Learn, LearnAdmit, LearnApply, LearnCheckChangeset, LearnCheckEvidence, LearnEvaluateWrite, LearnKeep,
    LearnParse, LearnPlan, LearnPropose, LearnTranscript, Proposals, Reject,
};
use crate::features::peers::{FederatedRetrieve, FederationMounts, RetrieveCached};
use crate::features::workflow::{
    Ack, Changes, CompareRecipes, ExportEpisode, Feedback, Finish, ImportEpisode, Poll, Recipes, Resume, Run,
    SaveRecipe, Start, Tasks, Unwatch, UseRecipe, Watch,
};
use crate::memory::checkpoints::{GetCheckpoint, SaveCheckpoint};
use crate::memory::claims::{Join, Query, Walk};
use crate::memory::conflicts::{Resolve, Review};
use crate::memory::files::{Add, AddTexts, AddTurns, AddedFiles, UpdateIndex};
use crate::memory::forget::Forget;
use crate::memory::list::List;
use crate::memory::records::{Get, GetStored, History, Pin, Reaffirm, Remember, Restore, Retract, Revise};
use crate::memory::retrieval::{GatherCandidates, Retrieve, RetrieveAcross, SourceSearch};
use crate::memory::sharing::{Grant, Me};
use crate::memory::sources::{Capture, CaptureBatch, SourceRange};
use crate::memory::spaces::{CreateSpace, EnsureSpace, GetSpace, LinkSpace, RenameSpace, Spaces};
use crate::transfer::{
    Export, ExportBundle, ExportContent, Import, ImportBundle, ImportContent, MergeSpace, SyncStatus,
};

const ANYONE: Option<Scope> = None;
const READ: Option<Scope> = Some(Scope::Read);
const WRITE: Option<Scope> = Some(Scope::Write);
const SHARE: Option<Scope> = Some(Scope::Share);
const EXPORT: Option<Scope> = Some(Scope::Export);

const fn get(path: &'static str) -> Reach {
    Reach::Route { method: "GET", path, status: 200 }
}

const fn post(path: &'static str) -> Reach {
    Reach::Route { method: "POST", path, status: 200 }
}

const fn create(path: &'static str) -> Reach {
    Reach::Route { method: "POST", path, status: 201 }
}

const fn patch(path: &'static str) -> Reach {
    Reach::Route { method: "PATCH", path, status: 200 }
}

const fn delete(path: &'static str) -> Reach {
    Reach::Route { method: "DELETE", path, status: 200 }
}

/// A row is the operation's name and input, the scope that a token needs, what it does with a key, where it runs, and how
/// a remote caller reaches it.
macro_rules! table {
    (
        $(#[$doc:meta])* $table:ident;
        $($vocabulary:ident { $($name:literal: $input:ty, $scope:expr, $key:expr, $runs:expr, $reach:expr;)* })*
    ) => {
        $($(impl Operation for $input {
            fn descriptor() -> &'static Descriptor {
                static ROW: Descriptor = row::<$input>($name, $scope, $key, $runs, $reach, $vocabulary);
                &ROW
            }
        })*)*

        $(#[$doc])*
        pub fn $table() -> &'static [Descriptor] {
            static ROWS: &[Descriptor] = &[$($(row::<$input>($name, $scope, $key, $runs, $reach, $vocabulary),)*)*];
            ROWS
        }
    };
}

const fn row<O: Operation>(
    name: &'static str,
    scope: Option<Scope>,
    key: KeyUse,
    runs: Runs,
    reach: Reach,
    vocabulary: Vocabulary,
) -> Descriptor {
    Descriptor {
        name,
        scope,
        key,
        runs,
        reach,
        vocabulary,
        input_schema: O::json_schema,
        output_schema: O::Output::json_schema,
        run: run_with_json::<O>,
    }
}

table! {
    /// Every operation.
    operations;
    Memory {
        "capabilities": Capabilities, ANYONE, ReadOnly, AtCaller, get("/");
        "me": Me, ANYONE, ReadOnly, AtStore, get("/me");
        "spaces": Spaces, READ, ReadOnly, AtStore, get("/spaces");
        "create_space": CreateSpace, WRITE, Required, AtStore, create("/spaces");
        "ensure_space": EnsureSpace, WRITE, NotNeeded, AtStore, post("/spaces/ensure");
        "space": GetSpace, READ, ReadOnly, AtStore, get("/spaces/{space}");
        "rename_space": RenameSpace, WRITE, Required, AtStore, patch("/spaces/{space}");
        "merge_space": MergeSpace, WRITE, Unrepeatable, AtStore, Client;
        "link_space": LinkSpace, WRITE, NotNeeded, AtStore, Client;
        "grant": Grant, SHARE, Required, AtStore, post("/spaces/{space}/grants");
        "add": Add, WRITE, NotNeeded, AtCaller, Local;
        "capture": Capture, WRITE, Required, AtStore, create("/spaces/{space}/sources");
        "capture_batch": CaptureBatch, WRITE, Required, AtStore, create("/spaces/{space}/sources/batch");
        "remember": Remember, WRITE, Required, AtStoreWithFiles, create("/spaces/{space}/records");
        "revise": Revise, WRITE, Required, AtStoreWithFiles, patch("/spaces/{space}/records/{id}");
        "reaffirm": Reaffirm, WRITE, Required, AtStoreWithFiles, post("/spaces/{space}/reaffirm");
        "retract": Retract, WRITE, Required, AtStore, post("/spaces/{space}/records/{id}/retract");
        "restore": Restore, WRITE, Required, AtStore, post("/spaces/{space}/records/{id}/restore");
        "pin": Pin, WRITE, Required, AtStore, post("/spaces/{space}/records/{id}/pin");
        "forget": Forget, WRITE, Required, AtStore, post("/spaces/{space}/forget");
        "retrieve": Retrieve, READ, ReadOnly, AtCaller, post("/spaces/{space}/retrieve");
        "retrieve_across": RetrieveAcross, READ, ReadOnly, AtStore, post("/retrieve");
        "retrieve_cached": RetrieveCached, READ, SometimesRequired, AtStoreWithFiles, post("/spaces/{space}/retrieve_cached");
        "federation_mounts": FederationMounts, READ, ReadOnly, AtStore, get("/spaces/{space}/federation_mounts");
        "federated_retrieve": FederatedRetrieve, READ, ReadOnly, AtStore, post("/spaces/{space}/federated_retrieve");
        "brief": Brief, READ, ReadOnly, AtCaller, get("/spaces/{space}/brief");
        "sessions": Sessions, READ, ReadOnly, AtStore, get("/spaces/{space}/sessions");
        "track_session": TrackSession, WRITE, NotNeeded, AtStore, Client;
        "get": Get, READ, ReadOnly, AtCaller, get("/spaces/{space}/records/{id}");
        "list": List, READ, ReadOnly, AtStore, get("/spaces/{space}/items");
        "history": History, READ, ReadOnly, AtStore, get("/spaces/{space}/records/{id}/history");
        "source_range": SourceRange, READ, ReadOnly, AtStore, get("/spaces/{space}/sources/{id}");
        "source_search": SourceSearch, READ, ReadOnly, AtStore, post("/spaces/{space}/source_search");
        "search": Search, READ, ReadOnly, AtStore, post("/spaces/{space}/search");
        "query": Query, READ, ReadOnly, AtStore, post("/spaces/{space}/query");
        "graph": Walk, READ, ReadOnly, AtStore, post("/spaces/{space}/graph");
        "join": Join, READ, ReadOnly, AtStore, post("/spaces/{space}/join");
        "review": Review, READ, ReadOnly, AtStore, post("/spaces/{space}/review");
        "resolve": Resolve, WRITE, Required, AtStore, post("/spaces/{space}/resolve");
        "checkpoint": GetCheckpoint, READ, ReadOnly, AtStore, get("/spaces/{space}/checkpoints/{id}");
        "save_checkpoint": SaveCheckpoint, WRITE, Required, AtStore, post("/spaces/{space}/checkpoints/{id}");
        "workflow": Workflow, READ, SometimesRequired, AtCaller, post("/spaces/{space}/workflow");
        "compare_recipes": CompareRecipes, ANYONE, ReadOnly, AtStore, post("/compare_recipes");
        "assist_create": AssistCreate, SHARE, Required, AtStore, create("/spaces/{space}/assistance");
        "assist_jobs": AssistJobs, READ, ReadOnly, AtStore, get("/assistance");
        "assist_get": AssistGet, READ, ReadOnly, AtStore, get("/assistance/{id}");
        "assist_claim": AssistClaim, WRITE, Required, AtStore, post("/assistance/{id}/claim");
        "assist_heartbeat": AssistHeartbeat, WRITE, Required, AtStore, post("/assistance/{id}/heartbeat");
        "assist_read": AssistRead, READ, Required, AtStore, post("/assistance/{id}/read");
        "assist_delegate": AssistDelegate, WRITE, Required, AtStore, create("/assistance/{id}/delegate");
        "assist_finish": AssistFinish, WRITE, Required, AtStore, post("/assistance/{id}/finish");
        "assist_cancel": AssistCancel, WRITE, Required, AtStore, post("/assistance/{id}/cancel");
        "graph_apply": GraphApply, WRITE, Required, AtStore, post("/spaces/{space}/graph/apply");
        "graph_replay": GraphReplay, WRITE, Required, AtStore, post("/spaces/{space}/graph/replay");
        "graph_contradict": GraphContradict, WRITE, Required, AtStore, post("/spaces/{space}/graph/contradict");
        "graph_alias": GraphAlias, WRITE, Required, AtStore, post("/spaces/{space}/graph/alias");
        "graph_resolve": GraphResolve, WRITE, Required, AtStore, post("/spaces/{space}/graph/resolve");
        "graph_cascade_retract": GraphCascadeRetract, WRITE, Required, AtStore, post("/spaces/{space}/graph/cascade_retract");
        "graph_update_many": GraphUpdateMany, WRITE, Required, AtStore, post("/spaces/{space}/graph/update_many");
        "graph_import": GraphImport, WRITE, Required, AtStore, post("/spaces/{space}/graph/import");
        "graph_export": GraphExport, EXPORT, ReadOnly, AtStore, post("/spaces/{space}/graph/export");
        "graph_query": GraphQuery, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/query");
        "graph_score": GraphScore, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/score");
        "graph_retrieve": GraphRetrieve, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/retrieve");
        "graph_queue": GraphQueue, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/queue");
        "graph_edges": GraphEdges, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/edges");
        "graph_neighbours": GraphNeighbours, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/neighbours");
        "graph_explain": GraphExplain, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/explain");
        "graph_contradictions": GraphContradictions, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/contradictions");
        "graph_stale": GraphStale, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/stale");
        "graph_stats": GraphStats, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/stats");
        "graph_intents": GraphIntents, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/intents");
        "graph_tasks": GraphTasks, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/tasks");
        "graph_history": GraphHistory, READ, ReadOnly, AtStore, post("/spaces/{space}/graph/history");
        "learn": Learn, WRITE, NotNeeded, AtCaller, Local;
        "learn_transcript": LearnTranscript, WRITE, Required, AtStore, post("/spaces/{space}/learn");
        "learn_keep": LearnKeep, WRITE, Required, AtStore, post("/spaces/{space}/learn/keep");
        "learn_propose": LearnPropose, WRITE, Required, AtStore, create("/spaces/{space}/proposals");
        "learn_proposals": Proposals, READ, ReadOnly, AtStore, get("/spaces/{space}/proposals");
        "learn_approve": Approve, WRITE, Required, AtStore, post("/spaces/{space}/proposals/{id}/approve");
        "learn_reject": Reject, WRITE, Required, AtStore, post("/spaces/{space}/proposals/{id}/reject");
        "learn_parse": LearnParse, ANYONE, ReadOnly, AtStore, post("/learn/parse");
        "learn_plan": LearnPlan, ANYONE, ReadOnly, AtStore, post("/learn/plan");
        "learn_apply": LearnApply, ANYONE, ReadOnly, AtStore, post("/learn/apply");
        "learn_check_evidence": LearnCheckEvidence, ANYONE, ReadOnly, AtStore, post("/learn/check_evidence");
        "learn_check_changeset": LearnCheckChangeset, ANYONE, ReadOnly, AtStore, post("/learn/check_changeset");
        "learn_admit": LearnAdmit, ANYONE, ReadOnly, AtStore, post("/learn/admit");
        "learn_evaluate_write": LearnEvaluateWrite, ANYONE, ReadOnly, AtStore, post("/learn/evaluate_write");
    }
    Documents {
        "docs_list": DocsList, READ, ReadOnly, AtCaller, get("/docs");
        "docs_retrieve": DocsRetrieve, READ, ReadOnly, AtCaller, get("/docs/{name}");
        "docs_create": DocsCreate, WRITE, NotNeeded, AtCaller, create("/docs");
        "docs_update": DocsUpdate, WRITE, NotNeeded, AtCaller, patch("/docs/{name}");
        "docs_delete": DocsDelete, WRITE, NotNeeded, AtCaller, delete("/docs/{name}");
        "docs_move": DocsMove, WRITE, NotNeeded, AtCaller, post("/docs/{name}/move");
        "docs_search": DocsSearch, READ, ReadOnly, AtCaller, post("/search");
        "docs_history": DocsHistory, READ, ReadOnly, AtCaller, get("/docs/{name}/history");
        "docs_resolve": DocsResolve, READ, ReadOnly, AtCaller, get("/docs/{name}/resolve");
        "docs_lint": DocsLint, READ, ReadOnly, AtCaller, post("/lint");
        "docs_registry": DocsRegistry, READ, ReadOnly, AtCaller, Local;
        "docs_register_node": DocsRegisterNode, WRITE, NotNeeded, AtCaller, Local;
        "docs_create_profile": DocsCreateProfile, WRITE, NotNeeded, AtCaller, Local;
    }
    Memory {
        "export_bundle": ExportBundle, EXPORT, ReadOnly, AtStore, get("/spaces/{space}/bundle");
        "import_bundle": ImportBundle, WRITE, Required, AtStore, create("/spaces/{space}/bundle");
        "export": Export, EXPORT, ReadOnly, AtCaller, Local;
        "import": Import, WRITE, NotNeeded, AtCaller, Local;
        "sync_status": SyncStatus, READ, ReadOnly, AtCaller, Local;
    }
}

table! {
    /// The actions of the `workflow` operation. Each can also be run by itself, as an [`Operation`].
    workflow_actions;
    Memory {
        "help": Help, READ, ReadOnly, AtStore, Action;
        "start": Start, WRITE, Required, AtStore, Action;
        "tasks": Tasks, READ, ReadOnly, AtStore, Action;
        "run": Run, WRITE, Required, AtStoreWithFiles, Action;
        "finish": Finish, WRITE, Required, AtStore, Action;
        "resume": Resume, READ, ReadOnly, AtStoreWithFiles, Action;
        "feedback": Feedback, WRITE, Required, AtStore, Action;
        "export_episode": ExportEpisode, EXPORT, ReadOnly, AtStoreWithFiles, Action;
        "import_episode": ImportEpisode, WRITE, Required, AtStore, Action;
        "save_recipe": SaveRecipe, WRITE, Required, AtStore, Action;
        "recipes": Recipes, READ, ReadOnly, AtStore, Action;
        "use_recipe": UseRecipe, READ, ReadOnly, AtStoreWithFiles, Action;
        "changes": Changes, READ, ReadOnly, AtStore, Action;
        "watch": Watch, WRITE, Required, AtStore, Action;
        "poll": Poll, READ, ReadOnly, AtStore, Action;
        "ack": Ack, WRITE, Required, AtStore, Action;
        "unwatch": Unwatch, WRITE, Required, AtStore, Action;
    }
}

table! {
    /// The operations behind the `mem_` tools, which answer as Engram does. Run them by name.
    engram_operations;
    Engram {
        "mem_save": MemSave, WRITE, Unrepeatable, AtStoreWithFiles, Client;
        "mem_search": MemSearch, READ, ReadOnly, AtStoreWithFiles, Client;
        "mem_context": MemContext, READ, ReadOnly, AtStoreWithFiles, Client;
        "mem_get_observation": MemGetObservation, READ, ReadOnly, AtStoreWithFiles, Client;
        "mem_current_project": MemCurrentProject, READ, ReadOnly, AtStore, Client;
        "mem_session_start": MemSessionStart, WRITE, Unrepeatable, AtCaller, Client;
        "mem_session_end": MemSessionEnd, WRITE, Unrepeatable, AtStore, Client;
        "mem_session_summary": MemSessionSummary, WRITE, Unrepeatable, AtStore, Client;
        "mem_save_prompt": MemSavePrompt, WRITE, Unrepeatable, AtStore, Client;
        "mem_capture_passive": MemCapturePassive, WRITE, Unrepeatable, AtStore, Client;
        "mem_update": MemUpdate, WRITE, Unrepeatable, AtStoreWithFiles, Client;
        "mem_suggest_topic_key": MemSuggestTopicKey, READ, ReadOnly, AtStore, Client;
        "mem_pin": MemPin, WRITE, Unrepeatable, AtStore, Client;
        "mem_unpin": MemUnpin, WRITE, Unrepeatable, AtStore, Client;
        "mem_review": MemReview, WRITE, Unrepeatable, AtStore, Client;
        "mem_list_projects": MemListProjects, READ, ReadOnly, AtStore, Client;
        "mem_doctor": MemDoctor, READ, ReadOnly, AtCaller, Local;
        "mem_judge": MemJudge, WRITE, Unrepeatable, AtStore, Client;
        "mem_compare": MemCompare, WRITE, Unrepeatable, AtStore, Client;
        "mem_delete": MemDelete, WRITE, Unrepeatable, AtStore, Client;
        "mem_timeline": MemTimeline, READ, ReadOnly, AtStoreWithFiles, Client;
        "mem_stats": MemStats, READ, ReadOnly, AtStore, Client;
        "mem_merge_projects": MemMergeProjects, WRITE, Unrepeatable, AtStore, Client;
    }
}

table! {
    /// The parts that need the store, of the operations that run at the caller.
    store_parts;
    Memory {
        "gather_candidates": GatherCandidates, READ, ReadOnly, AtStoreWithFiles, Client;
        "get_stored": GetStored, READ, ReadOnly, AtStoreWithFiles, Client;
        "brief_stored": BriefStored, READ, ReadOnly, AtStoreWithFiles, Client;
        "bound_submodule": BoundSubmodule, ANYONE, ReadOnly, AtStore, Client;
        "added_files": AddedFiles, READ, ReadOnly, AtStore, Client;
        "add_texts": AddTexts, WRITE, NotNeeded, AtStore, Client;
        "add_turns": AddTurns, WRITE, NotNeeded, AtStore, Client;
        "update_index": UpdateIndex, WRITE, NotNeeded, AtStore, Client;
        "export_content": ExportContent<'_>, EXPORT, ReadOnly, AtStore, Client;
        "import_content": ImportContent<'_>, WRITE, NotNeeded, AtStore, Client;
    }
    Engram {
        "start_session": StartSession, WRITE, Unrepeatable, AtStore, Client;
    }
}
