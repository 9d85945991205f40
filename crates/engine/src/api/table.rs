//! The table of operations. HTTP routes, OpenAPI, MCP schemas, `keepsake api` and the reference all come from it.

use keepsake_model::Scope;
use schemars::JsonSchema;

use super::capabilities::Capabilities;
use super::dispatch::run_with_json;
use super::guide::Help;
use super::workflow::Workflow;
use crate::core::operation::KeyUse::{NotNeeded, Optional, ReadOnly, Required, SometimesRequired, Unrepeatable};
use crate::core::operation::Reach::{Client, Local, Workflow as Action};
use crate::core::operation::RunsAt::{Caller, Store, StoreWithFiles};
use crate::core::operation::Vocabulary::{Documents, Engram, Memory};
use crate::core::operation::{Descriptor, KeyUse, Operation, Reach, RunsAt, Vocabulary};
use crate::core::place::BoundSubmodule;
use crate::documents::{
    DocsCreate, DocsCreateProfile, DocsDelete, DocsHistory, DocsLint, DocsList, DocsMove, DocsReaffirm,
    DocsRegisterNode, DocsRegistry, DocsResolve, DocsRetrieve, DocsSearch, DocsUpdate,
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
use crate::features::conversations::{Brief, BriefStored, FindOrigins, Sessions, TrackSession, WhyCode};
use crate::features::learning::{
    Approve, DistilBackground, Learn, LearnAdmit, LearnApply, LearnCheckChangeset, LearnCheckEvidence,
    LearnCheckInstructions, LearnEvaluateWrite, LearnKeep, LearnParse, LearnPlan, LearnPropose, LearnSuggest,
    LearnTidy, LearnTranscript, LearnedSoFar, Proposals, Reject,
};
use crate::features::overview::{SpaceAccess, SpaceCounts};
use crate::features::peers::{FederatedRetrieve, FederationMounts, RetrieveCached};
use crate::features::workflow::{
    Ack, Changes, CompareRecipes, ExportEpisode, Feedback, Finish, ImportEpisode, Poll, Recipes, Resume, ResumeStored,
    Run, SaveRecipe, Start, Tasks, Unwatch, UseRecipe, Watch,
};
use crate::memory::checkpoints::{GetCheckpoint, SaveCheckpoint};
use crate::memory::claims::{Join, Query, Walk};
use crate::memory::code::ReadCode;
use crate::memory::conflicts::{Resolve, Review};
use crate::memory::files::{Add, AddTexts, AddTurns, AddedFiles, UpdateIndex};
use crate::memory::forget::Forget;
use crate::memory::list::List;
use crate::memory::records::{Get, GetStored, History, Pin, Reaffirm, Remember, Restore, Retract, Revise, Share};
use crate::memory::retrieval::{GatherCandidates, Retrieve, RetrieveAcross, Search, SearchContext, SourceSearch};
use crate::memory::sharing::{Grant, Me};
use crate::memory::sources::{Capture, CaptureBatch, SourceRange};
use crate::memory::spaces::{CreateSpace, EnsureSpace, GetSpace, LinkSpace, RenameSpace, Spaces};
use crate::memory::usage::Usage;
use crate::transfer::{
    Export, ExportBundle, ExportContent, ExportSnapshot, Import, ImportBundle, ImportContent, MergeSpace, Sources,
    SyncStatus,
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
        $($vocabulary:ident { $($name:literal: $input:ty, $scope:expr, $key:expr, $runs_at:expr, $reach:expr;)* })*
    ) => {
        $($(impl Operation for $input {
            fn descriptor() -> &'static Descriptor {
                static ROW: Descriptor = row::<$input>($name, $scope, $key, $runs_at, $reach, $vocabulary);
                &ROW
            }
        })*)*

        $(#[$doc])*
        pub fn $table() -> &'static [Descriptor] {
            static ROWS: &[Descriptor] = &[$($(row::<$input>($name, $scope, $key, $runs_at, $reach, $vocabulary),)*)*];
            ROWS
        }
    };
}

const fn row<O: Operation>(
    name: &'static str,
    scope: Option<Scope>,
    key: KeyUse,
    runs_at: RunsAt,
    reach: Reach,
    vocabulary: Vocabulary,
) -> Descriptor {
    Descriptor {
        name,
        scope,
        key,
        runs_at,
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
        "capabilities": Capabilities, ANYONE, ReadOnly, Caller, get("/");
        "me": Me, ANYONE, ReadOnly, Store, get("/me");
        "usage": Usage, READ, ReadOnly, Store, get("/usage");
        "spaces": Spaces, READ, ReadOnly, Store, get("/spaces");
        "create_space": CreateSpace, WRITE, Required, Store, create("/spaces");
        "ensure_space": EnsureSpace, WRITE, NotNeeded, Store, post("/spaces/ensure");
        "space": GetSpace, READ, ReadOnly, Store, get("/spaces/{space}");
        "rename_space": RenameSpace, WRITE, Required, Store, patch("/spaces/{space}");
        "merge_space": MergeSpace, WRITE, Unrepeatable, Store, Client;
        "link_space": LinkSpace, WRITE, NotNeeded, Store, Client;
        "grant": Grant, SHARE, Required, Store, post("/spaces/{space}/grants");
        "add": Add, WRITE, NotNeeded, Caller, Local;
        "capture": Capture, WRITE, Required, Store, create("/spaces/{space}/sources");
        "capture_batch": CaptureBatch, WRITE, Required, Store, create("/spaces/{space}/sources/batch");
        "remember": Remember, WRITE, Required, StoreWithFiles, create("/spaces/{space}/records");
        "revise": Revise, WRITE, Required, StoreWithFiles, patch("/spaces/{space}/records/{id}");
        "reaffirm": Reaffirm, WRITE, Required, StoreWithFiles, post("/spaces/{space}/reaffirm");
        "retract": Retract, WRITE, Required, Store, post("/spaces/{space}/records/{id}/retract");
        "restore": Restore, WRITE, Required, Store, post("/spaces/{space}/records/{id}/restore");
        "pin": Pin, WRITE, Required, Store, post("/spaces/{space}/records/{id}/pin");
        "share": Share, WRITE, NotNeeded, Caller, Local;
        "forget": Forget, WRITE, Required, Store, post("/spaces/{space}/forget");
        "retrieve": Retrieve, READ, ReadOnly, Caller, post("/spaces/{space}/retrieve");
        "retrieve_across": RetrieveAcross, READ, ReadOnly, Store, post("/retrieve");
        "retrieve_cached": RetrieveCached, READ, SometimesRequired, StoreWithFiles, post("/spaces/{space}/retrieve_cached");
        "federation_mounts": FederationMounts, READ, ReadOnly, Store, get("/spaces/{space}/federation_mounts");
        "federated_retrieve": FederatedRetrieve, READ, ReadOnly, Store, post("/spaces/{space}/federated_retrieve");
        "brief": Brief, READ, ReadOnly, Caller, get("/spaces/{space}/brief");
        "sessions": Sessions, READ, ReadOnly, Store, get("/spaces/{space}/sessions");
        "why": WhyCode, READ, ReadOnly, Caller, post("/spaces/{space}/why");
        "track_session": TrackSession, WRITE, NotNeeded, Store, Client;
        "get": Get, READ, ReadOnly, Caller, get("/spaces/{space}/records/{id}");
        "list": List, READ, ReadOnly, Store, get("/spaces/{space}/items");
        "history": History, READ, ReadOnly, Store, get("/spaces/{space}/records/{id}/history");
        "sources": Sources, READ, ReadOnly, Store, get("/spaces/{space}/sources");
        "source_range": SourceRange, READ, ReadOnly, Store, get("/spaces/{space}/sources/{id}");
        "source_search": SourceSearch, READ, ReadOnly, Store, post("/spaces/{space}/source_search");
        "search": Search, READ, ReadOnly, Store, post("/spaces/{space}/search");
        "context": SearchContext, READ, ReadOnly, Store, post("/spaces/{space}/context");
        "query": Query, READ, ReadOnly, Store, post("/spaces/{space}/query");
        "graph": Walk, READ, ReadOnly, Store, post("/spaces/{space}/graph");
        "join": Join, READ, ReadOnly, Store, post("/spaces/{space}/join");
        "review": Review, READ, ReadOnly, Store, post("/spaces/{space}/review");
        "resolve": Resolve, WRITE, Required, Store, post("/spaces/{space}/resolve");
        "checkpoint": GetCheckpoint, READ, ReadOnly, Store, get("/spaces/{space}/checkpoints/{id}");
        "save_checkpoint": SaveCheckpoint, WRITE, Required, Store, post("/spaces/{space}/checkpoints/{id}");
        "workflow": Workflow, READ, SometimesRequired, Caller, post("/spaces/{space}/workflow");
        "compare_recipes": CompareRecipes, ANYONE, ReadOnly, Store, post("/compare_recipes");
        "assist_create": AssistCreate, SHARE, Required, Store, create("/spaces/{space}/assistance");
        "assist_jobs": AssistJobs, READ, ReadOnly, Store, get("/assistance");
        "assist_get": AssistGet, READ, ReadOnly, Store, get("/assistance/{id}");
        "assist_claim": AssistClaim, WRITE, Required, Store, post("/assistance/{id}/claim");
        "assist_heartbeat": AssistHeartbeat, WRITE, Required, Store, post("/assistance/{id}/heartbeat");
        "assist_read": AssistRead, READ, Required, Store, post("/assistance/{id}/read");
        "assist_delegate": AssistDelegate, WRITE, Required, Store, create("/assistance/{id}/delegate");
        "assist_finish": AssistFinish, WRITE, Required, Store, post("/assistance/{id}/finish");
        "assist_cancel": AssistCancel, WRITE, Required, Store, post("/assistance/{id}/cancel");
        "graph_apply": GraphApply, WRITE, Required, Store, post("/spaces/{space}/graph/apply");
        "graph_replay": GraphReplay, WRITE, Required, Store, post("/spaces/{space}/graph/replay");
        "graph_contradict": GraphContradict, WRITE, Required, Store, post("/spaces/{space}/graph/contradict");
        "graph_alias": GraphAlias, WRITE, Required, Store, post("/spaces/{space}/graph/alias");
        "graph_resolve": GraphResolve, WRITE, Required, Store, post("/spaces/{space}/graph/resolve");
        "graph_cascade_retract": GraphCascadeRetract, WRITE, Required, Store, post("/spaces/{space}/graph/cascade_retract");
        "graph_update_many": GraphUpdateMany, WRITE, Required, Store, post("/spaces/{space}/graph/update_many");
        "graph_import": GraphImport, WRITE, Required, Store, post("/spaces/{space}/graph/import");
        "graph_export": GraphExport, EXPORT, ReadOnly, Store, post("/spaces/{space}/graph/export");
        "graph_query": GraphQuery, READ, ReadOnly, Store, post("/spaces/{space}/graph/query");
        "graph_score": GraphScore, READ, ReadOnly, Store, post("/spaces/{space}/graph/score");
        "graph_retrieve": GraphRetrieve, READ, ReadOnly, Store, post("/spaces/{space}/graph/retrieve");
        "graph_queue": GraphQueue, READ, ReadOnly, Store, post("/spaces/{space}/graph/queue");
        "graph_edges": GraphEdges, READ, ReadOnly, Store, post("/spaces/{space}/graph/edges");
        "graph_neighbours": GraphNeighbours, READ, ReadOnly, Store, post("/spaces/{space}/graph/neighbours");
        "graph_explain": GraphExplain, READ, ReadOnly, Store, post("/spaces/{space}/graph/explain");
        "graph_contradictions": GraphContradictions, READ, ReadOnly, Store, post("/spaces/{space}/graph/contradictions");
        "graph_stale": GraphStale, READ, ReadOnly, Store, post("/spaces/{space}/graph/stale");
        "graph_stats": GraphStats, READ, ReadOnly, Store, post("/spaces/{space}/graph/stats");
        "graph_intents": GraphIntents, READ, ReadOnly, Store, post("/spaces/{space}/graph/intents");
        "graph_tasks": GraphTasks, READ, ReadOnly, Store, post("/spaces/{space}/graph/tasks");
        "graph_history": GraphHistory, READ, ReadOnly, Store, post("/spaces/{space}/graph/history");
        "learn": Learn, WRITE, NotNeeded, Caller, Local;
        "learn_transcript": LearnTranscript, WRITE, Required, Store, post("/spaces/{space}/learn");
        "learn_keep": LearnKeep, WRITE, Required, Store, post("/spaces/{space}/learn/keep");
        "learn_suggest": LearnSuggest, WRITE, NotNeeded, Caller, Local;
        "learn_tidy": LearnTidy, WRITE, NotNeeded, StoreWithFiles, post("/spaces/{space}/learn/tidy");
        "learn_check_instructions": LearnCheckInstructions, READ, ReadOnly, Caller, Local;
        "learn_propose": LearnPropose, WRITE, Required, Store, create("/spaces/{space}/proposals");
        "learn_proposals": Proposals, READ, ReadOnly, Store, get("/spaces/{space}/proposals");
        "learn_approve": Approve, WRITE, Required, Store, post("/spaces/{space}/proposals/{id}/approve");
        "learn_reject": Reject, WRITE, Required, Store, post("/spaces/{space}/proposals/{id}/reject");
        "learn_parse": LearnParse, ANYONE, ReadOnly, Store, post("/learn/parse");
        "learn_plan": LearnPlan, ANYONE, ReadOnly, Store, post("/learn/plan");
        "learn_apply": LearnApply, ANYONE, ReadOnly, Store, post("/learn/apply");
        "learn_check_evidence": LearnCheckEvidence, ANYONE, ReadOnly, Store, post("/learn/check_evidence");
        "learn_check_changeset": LearnCheckChangeset, ANYONE, ReadOnly, Store, post("/learn/check_changeset");
        "learn_admit": LearnAdmit, ANYONE, ReadOnly, Store, post("/learn/admit");
        "learn_evaluate_write": LearnEvaluateWrite, ANYONE, ReadOnly, Store, post("/learn/evaluate_write");
    }
    Documents {
        "docs_list": DocsList, READ, ReadOnly, Caller, get("/docs");
        "docs_retrieve": DocsRetrieve, READ, ReadOnly, Caller, get("/docs/{name}");
        "docs_create": DocsCreate, WRITE, Optional, Caller, create("/docs");
        "docs_update": DocsUpdate, WRITE, Optional, Caller, patch("/docs/{name}");
        "docs_reaffirm": DocsReaffirm, WRITE, NotNeeded, Caller, Local;
        "docs_delete": DocsDelete, WRITE, Optional, Caller, delete("/docs/{name}");
        "docs_move": DocsMove, WRITE, Optional, Caller, post("/docs/{name}/move");
        "docs_search": DocsSearch, READ, ReadOnly, Caller, post("/search");
        "docs_history": DocsHistory, READ, ReadOnly, Caller, get("/docs/{name}/history");
        "docs_resolve": DocsResolve, READ, ReadOnly, Caller, get("/docs/{name}/resolve");
        "docs_lint": DocsLint, READ, ReadOnly, Caller, post("/lint");
        "docs_registry": DocsRegistry, READ, ReadOnly, Caller, Local;
        "docs_register_node": DocsRegisterNode, WRITE, NotNeeded, Caller, Local;
        "docs_create_profile": DocsCreateProfile, WRITE, NotNeeded, Caller, Local;
    }
    Memory {
        "export_snapshot": ExportSnapshot, EXPORT, ReadOnly, Store, get("/spaces/{space}/export");
        "export_bundle": ExportBundle, EXPORT, ReadOnly, Store, get("/spaces/{space}/bundle");
        "import_bundle": ImportBundle, WRITE, Required, Store, create("/spaces/{space}/bundle");
        "export": Export, EXPORT, ReadOnly, Caller, Local;
        "import": Import, WRITE, NotNeeded, Caller, Local;
        "sync_status": SyncStatus, READ, ReadOnly, Caller, Local;
    }
}

table! {
    /// The actions of the `workflow` operation. Each can also be run by itself, as an [`Operation`].
    workflow_actions;
    Memory {
        "help": Help, READ, ReadOnly, Store, Action;
        "start": Start, WRITE, Required, Store, Action;
        "tasks": Tasks, READ, ReadOnly, Store, Action;
        "run": Run, WRITE, Required, StoreWithFiles, Action;
        "finish": Finish, WRITE, Required, Store, Action;
        "resume": Resume, READ, ReadOnly, Caller, Action;
        "feedback": Feedback, WRITE, Required, Store, Action;
        "export_episode": ExportEpisode, EXPORT, ReadOnly, StoreWithFiles, Action;
        "import_episode": ImportEpisode, WRITE, Required, Store, Action;
        "save_recipe": SaveRecipe, WRITE, Required, Store, Action;
        "recipes": Recipes, READ, ReadOnly, Store, Action;
        "use_recipe": UseRecipe, READ, ReadOnly, StoreWithFiles, Action;
        "changes": Changes, READ, ReadOnly, Store, Action;
        "watch": Watch, WRITE, Required, Store, Action;
        "poll": Poll, READ, ReadOnly, Store, Action;
        "ack": Ack, WRITE, Required, Store, Action;
        "unwatch": Unwatch, WRITE, Required, Store, Action;
    }
}

table! {
    /// The operations behind the `mem_` tools, which answer as Engram does. Run them by name.
    engram_operations;
    Engram {
        "mem_save": MemSave, WRITE, Unrepeatable, StoreWithFiles, Client;
        "mem_search": MemSearch, READ, ReadOnly, StoreWithFiles, Client;
        "mem_context": MemContext, READ, ReadOnly, StoreWithFiles, Client;
        "mem_get_observation": MemGetObservation, READ, ReadOnly, StoreWithFiles, Client;
        "mem_current_project": MemCurrentProject, READ, ReadOnly, Store, Client;
        "mem_session_start": MemSessionStart, WRITE, Unrepeatable, Caller, Local;
        "mem_session_end": MemSessionEnd, WRITE, Unrepeatable, Store, Client;
        "mem_session_summary": MemSessionSummary, WRITE, Unrepeatable, Store, Client;
        "mem_save_prompt": MemSavePrompt, WRITE, Unrepeatable, Store, Client;
        "mem_capture_passive": MemCapturePassive, WRITE, Unrepeatable, Store, Client;
        "mem_update": MemUpdate, WRITE, Unrepeatable, StoreWithFiles, Client;
        "mem_suggest_topic_key": MemSuggestTopicKey, READ, ReadOnly, Store, Client;
        "mem_pin": MemPin, WRITE, Unrepeatable, Store, Client;
        "mem_unpin": MemUnpin, WRITE, Unrepeatable, Store, Client;
        "mem_review": MemReview, WRITE, Unrepeatable, Store, Client;
        "mem_list_projects": MemListProjects, READ, ReadOnly, Store, Client;
        "mem_doctor": MemDoctor, READ, ReadOnly, Caller, Local;
        "mem_judge": MemJudge, WRITE, Unrepeatable, Store, Client;
        "mem_compare": MemCompare, WRITE, Unrepeatable, Store, Client;
        "mem_delete": MemDelete, WRITE, Unrepeatable, Store, Client;
        "mem_timeline": MemTimeline, READ, ReadOnly, StoreWithFiles, Client;
        "mem_stats": MemStats, READ, ReadOnly, Store, Client;
        "mem_merge_projects": MemMergeProjects, WRITE, Unrepeatable, Store, Client;
    }
}

table! {
    /// What only Keepsake itself asks for. Most are the parts that need the store, of operations that run at the caller.
    private_operations;
    Memory {
        "space_access": SpaceAccess, READ, ReadOnly, Store, Client;
        "space_counts": SpaceCounts, READ, ReadOnly, Store, Client;
        "read_code": ReadCode, READ, ReadOnly, Caller, Local;
        "gather_candidates": GatherCandidates, READ, ReadOnly, StoreWithFiles, Client;
        "get_stored": GetStored, READ, ReadOnly, StoreWithFiles, Client;
        "brief_stored": BriefStored, READ, ReadOnly, StoreWithFiles, Client;
        "resume_stored": ResumeStored, READ, ReadOnly, StoreWithFiles, Client;
        "find_origins": FindOrigins, READ, ReadOnly, StoreWithFiles, Client;
        "learned_so_far": LearnedSoFar, READ, ReadOnly, Store, Client;
        "distil_background": DistilBackground, READ, ReadOnly, Store, Client;
        "bound_submodule": BoundSubmodule, ANYONE, ReadOnly, Store, Client;
        "added_files": AddedFiles, READ, ReadOnly, Store, Client;
        "add_texts": AddTexts, WRITE, NotNeeded, Store, Client;
        "add_turns": AddTurns, WRITE, NotNeeded, Store, Client;
        "update_index": UpdateIndex, WRITE, NotNeeded, Store, Client;
        "export_content": ExportContent<'_>, EXPORT, ReadOnly, Store, Client;
        "import_content": ImportContent<'_>, WRITE, NotNeeded, Store, Client;
    }
    Engram {
        "start_session": StartSession, WRITE, Unrepeatable, Store, Client;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Keepsake's own client runs such an operation itself, so whoever sends one is after the server's disk.
    #[test]
    fn what_runs_at_the_caller_cannot_be_relayed_as_if_from_the_client() {
        let rows = [operations(), workflow_actions(), engram_operations(), private_operations()].into_iter().flatten();
        let open: Vec<_> =
            rows.filter(|row| row.runs_at == Caller && row.reach == Client).map(|row| row.name).collect();
        assert_eq!(open, [""; 0]);
    }
}
