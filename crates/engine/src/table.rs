//! The table of operations. HTTP routes, OpenAPI, MCP schemas, `keepsake api` and the reference all come from it.

use crate::Reach::{Client, Local, Workflow as Action};
use crate::engram::*;
use crate::files::{AddContent, AddedFiles};
use crate::remote::{RetrieveRanked, SourcePaths};
use crate::transfer::{ExportContent, ImportContent};
use crate::*;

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

macro_rules! table {
    ($(#[$doc:meta])* $table:ident; $($name:literal: $input:ty, $scope:expr, $reach:expr;)*) => {
        $(impl Operation for $input {
            const NAME: &'static str = $name;
            const SCOPE: Option<Scope> = $scope;
            const REACH: Reach = $reach;
        })*

        $(#[$doc])*
        pub fn $table() -> &'static [Descriptor] {
            const { &[$(Descriptor::of::<$input>()),*] }
        }
    };
}

table! {
    /// Every operation.
    operations;
    "capabilities": Capabilities, ANYONE, get("/");
    "me": Me, ANYONE, get("/me");
    "spaces": Spaces, READ, get("/spaces");
    "create_space": CreateSpace, WRITE, create("/spaces");
    "ensure_space": EnsureSpace, WRITE, post("/spaces/ensure");
    "space": GetSpace, READ, get("/spaces/{space}");
    "rename_space": RenameSpace, WRITE, patch("/spaces/{space}");
    "merge_space": MergeSpace, WRITE, Client;
    "link_space": LinkSpace, WRITE, Client;
    "grant": Grant, SHARE, post("/spaces/{space}/grants");
    "add": Add, WRITE, Local;
    "capture": Capture, WRITE, create("/spaces/{space}/sources");
    "capture_batch": CaptureBatch, WRITE, create("/spaces/{space}/sources/batch");
    "remember": Remember, WRITE, create("/spaces/{space}/records");
    "revise": Revise, WRITE, patch("/spaces/{space}/records/{id}");
    "reaffirm": Reaffirm, WRITE, post("/spaces/{space}/reaffirm");
    "retract": Retract, WRITE, post("/spaces/{space}/records/{id}/retract");
    "restore": Restore, WRITE, post("/spaces/{space}/records/{id}/restore");
    "pin": Pin, WRITE, post("/spaces/{space}/records/{id}/pin");
    "forget": Forget, WRITE, post("/spaces/{space}/forget");
    "retrieve": Retrieve, READ, post("/spaces/{space}/retrieve");
    "retrieve_across": RetrieveAcross, READ, post("/retrieve");
    "retrieve_cached": RetrieveCached, READ, post("/spaces/{space}/retrieve_cached");
    "federation_mounts": FederationMounts, READ, get("/spaces/{space}/federation_mounts");
    "federated_retrieve": FederatedRetrieve, READ, post("/spaces/{space}/federated_retrieve");
    "brief": Brief, READ, get("/spaces/{space}/brief");
    "sessions": Sessions, READ, get("/spaces/{space}/sessions");
    "track_session": TrackSession, WRITE, Client;
    "get": Get, READ, get("/spaces/{space}/records/{id}");
    "list": List, READ, get("/spaces/{space}/items");
    "history": History, READ, get("/spaces/{space}/records/{id}/history");
    "source_range": SourceRange, READ, get("/spaces/{space}/sources/{id}");
    "source_search": SourceSearch, READ, post("/spaces/{space}/source_search");
    "search": Search, READ, post("/spaces/{space}/search");
    "query": Query, READ, post("/spaces/{space}/query");
    "graph": Walk, READ, post("/spaces/{space}/graph");
    "join": Join, READ, post("/spaces/{space}/join");
    "review": Review, READ, post("/spaces/{space}/review");
    "resolve": Resolve, WRITE, post("/spaces/{space}/resolve");
    "checkpoint": GetCheckpoint, READ, get("/spaces/{space}/checkpoints/{id}");
    "save_checkpoint": SaveCheckpoint, WRITE, post("/spaces/{space}/checkpoints/{id}");
    "workflow": Workflow, READ, post("/spaces/{space}/workflow");
    "compare_recipes": CompareRecipes, ANYONE, post("/compare_recipes");
    "assist_create": AssistCreate, SHARE, create("/spaces/{space}/assistance");
    "assist_jobs": AssistJobs, READ, get("/assistance");
    "assist_get": AssistGet, READ, get("/assistance/{id}");
    "assist_claim": AssistClaim, WRITE, post("/assistance/{id}/claim");
    "assist_heartbeat": AssistHeartbeat, WRITE, post("/assistance/{id}/heartbeat");
    "assist_read": AssistRead, READ, post("/assistance/{id}/read");
    "assist_delegate": AssistDelegate, WRITE, create("/assistance/{id}/delegate");
    "assist_finish": AssistFinish, WRITE, post("/assistance/{id}/finish");
    "assist_cancel": AssistCancel, WRITE, post("/assistance/{id}/cancel");
    "graph_apply": GraphApply, WRITE, post("/spaces/{space}/graph/apply");
    "graph_replay": GraphReplay, WRITE, post("/spaces/{space}/graph/replay");
    "graph_contradict": GraphContradict, WRITE, post("/spaces/{space}/graph/contradict");
    "graph_alias": GraphAlias, WRITE, post("/spaces/{space}/graph/alias");
    "graph_resolve": GraphResolve, WRITE, post("/spaces/{space}/graph/resolve");
    "graph_cascade_retract": GraphCascadeRetract, WRITE, post("/spaces/{space}/graph/cascade_retract");
    "graph_update_many": GraphUpdateMany, WRITE, post("/spaces/{space}/graph/update_many");
    "graph_import": GraphImport, WRITE, post("/spaces/{space}/graph/import");
    "graph_export": GraphExport, EXPORT, post("/spaces/{space}/graph/export");
    "graph_query": GraphQuery, READ, post("/spaces/{space}/graph/query");
    "graph_score": GraphScore, READ, post("/spaces/{space}/graph/score");
    "graph_retrieve": GraphRetrieve, READ, post("/spaces/{space}/graph/retrieve");
    "graph_queue": GraphQueue, READ, post("/spaces/{space}/graph/queue");
    "graph_edges": GraphEdges, READ, post("/spaces/{space}/graph/edges");
    "graph_neighbours": GraphNeighbours, READ, post("/spaces/{space}/graph/neighbours");
    "graph_explain": GraphExplain, READ, post("/spaces/{space}/graph/explain");
    "graph_contradictions": GraphContradictions, READ, post("/spaces/{space}/graph/contradictions");
    "graph_stale": GraphStale, READ, post("/spaces/{space}/graph/stale");
    "graph_stats": GraphStats, READ, post("/spaces/{space}/graph/stats");
    "graph_intents": GraphIntents, READ, post("/spaces/{space}/graph/intents");
    "graph_tasks": GraphTasks, READ, post("/spaces/{space}/graph/tasks");
    "graph_history": GraphHistory, READ, post("/spaces/{space}/graph/history");
    "learn": Learn, WRITE, Local;
    "learn_transcript": LearnTranscript, WRITE, post("/spaces/{space}/learn");
    "learn_keep": LearnKeep, WRITE, post("/spaces/{space}/learn/keep");
    "learn_propose": LearnPropose, WRITE, create("/spaces/{space}/proposals");
    "learn_proposals": Proposals, READ, get("/spaces/{space}/proposals");
    "learn_approve": Approve, WRITE, post("/spaces/{space}/proposals/{id}/approve");
    "learn_reject": Reject, WRITE, post("/spaces/{space}/proposals/{id}/reject");
    "learn_parse": LearnParse, ANYONE, post("/learn/parse");
    "learn_plan": LearnPlan, ANYONE, post("/learn/plan");
    "learn_apply": LearnApply, ANYONE, post("/learn/apply");
    "learn_check_evidence": LearnCheckEvidence, ANYONE, post("/learn/check_evidence");
    "learn_check_changeset": LearnCheckChangeset, ANYONE, post("/learn/check_changeset");
    "learn_admit": LearnAdmit, ANYONE, post("/learn/admit");
    "learn_evaluate_write": LearnEvaluateWrite, ANYONE, post("/learn/evaluate_write");
    "docs_list": DocsList, READ, get("/docs");
    "docs_retrieve": DocsRetrieve, READ, get("/docs/{name}");
    "docs_create": DocsCreate, WRITE, create("/docs");
    "docs_update": DocsUpdate, WRITE, patch("/docs/{name}");
    "docs_delete": DocsDelete, WRITE, delete("/docs/{name}");
    "docs_move": DocsMove, WRITE, post("/docs/{name}/move");
    "docs_search": DocsSearch, READ, post("/search");
    "docs_history": DocsHistory, READ, get("/docs/{name}/history");
    "docs_resolve": DocsResolve, READ, get("/docs/{name}/resolve");
    "docs_lint": DocsLint, READ, post("/lint");
    "docs_registry": DocsRegistry, READ, Local;
    "docs_register_node": DocsRegisterNode, WRITE, Local;
    "docs_create_profile": DocsCreateProfile, WRITE, Local;
    "export_bundle": ExportBundle, EXPORT, get("/spaces/{space}/bundle");
    "import_bundle": ImportBundle, WRITE, create("/spaces/{space}/bundle");
    "export": Export, EXPORT, Local;
    "import": Import, WRITE, Local;
    "sync_status": SyncStatus, READ, Local;
}

table! {
    /// The actions of the `workflow` operation. Each can also be run by itself, as an [`Operation`].
    workflow_actions;
    "help": Help, READ, Action;
    "start": Start, WRITE, Action;
    "tasks": Tasks, READ, Action;
    "run": Run, WRITE, Action;
    "finish": Finish, WRITE, Action;
    "resume": Resume, READ, Action;
    "feedback": Feedback, WRITE, Action;
    "export_episode": ExportEpisode, EXPORT, Action;
    "import_episode": ImportEpisode, WRITE, Action;
    "save_recipe": SaveRecipe, WRITE, Action;
    "recipes": Recipes, READ, Action;
    "use_recipe": UseRecipe, READ, Action;
    "changes": Changes, READ, Action;
    "watch": Watch, WRITE, Action;
    "poll": Poll, READ, Action;
    "ack": Ack, WRITE, Action;
    "unwatch": Unwatch, WRITE, Action;
}

table! {
    /// The operations behind the `mem_` tools, which answer as Engram does. Run them by name.
    engram_operations;
    "mem_save": MemSave, WRITE, Client;
    "mem_search": MemSearch, READ, Client;
    "mem_context": MemContext, READ, Client;
    "mem_get_observation": MemGetObservation, READ, Client;
    "mem_current_project": MemCurrentProject, READ, Client;
    "mem_session_start": MemSessionStart, WRITE, Client;
    "mem_session_end": MemSessionEnd, WRITE, Client;
    "mem_session_summary": MemSessionSummary, WRITE, Client;
    "mem_save_prompt": MemSavePrompt, WRITE, Client;
    "mem_capture_passive": MemCapturePassive, WRITE, Client;
    "mem_update": MemUpdate, WRITE, Client;
    "mem_suggest_topic_key": MemSuggestTopicKey, READ, Client;
    "mem_pin": MemPin, WRITE, Client;
    "mem_unpin": MemUnpin, WRITE, Client;
    "mem_review": MemReview, WRITE, Client;
    "mem_list_projects": MemListProjects, READ, Client;
    "mem_doctor": MemDoctor, READ, Local;
    "mem_judge": MemJudge, WRITE, Client;
    "mem_compare": MemCompare, WRITE, Client;
    "mem_delete": MemDelete, WRITE, Client;
    "mem_timeline": MemTimeline, READ, Client;
    "mem_stats": MemStats, READ, Client;
    "mem_merge_projects": MemMergeProjects, WRITE, Client;
}

table! {
    /// What the local operations become when a server stands in for the store.
    client_operations;
    "add_content": AddContent, WRITE, Client;
    "added_files": AddedFiles, READ, Client;
    "export_content": ExportContent, EXPORT, Client;
    "import_content": ImportContent, WRITE, Client;
    "retrieve_ranked": RetrieveRanked, READ, Client;
    "source_paths": SourcePaths, READ, Client;
    "relay_engram": RelayEngram, ANYONE, Client;
}
