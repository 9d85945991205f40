//! The OpenAPI 3.1 document, made from the operation table.

use keepsake_engine::{Code, Descriptor, KeyUse, workflow_actions};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::routes::{self, PREFIX, RECORD_TYPES, Route};

pub fn document() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut generator = settings.into_generator();
    let health = json!({"operationId": "health", "summary": "Says that the server is up.", "security": [], "responses": {
        "200": body("It is up.", &json!({"type": "object", "required": ["status", "service", "version"]})),
    }});
    let ready = json!({"operationId": "ready", "summary": "Says that the database answers.", "security": [], "responses": {
        "200": body("It answers.", &json!({"type": "object", "required": ["status"]})),
        "503": body("It does not.", &json!({"$ref": "#/components/schemas/Failure"})),
    }});
    let mut paths = json!({"/health": {"get": health}, "/ready": {"get": ready}});
    for route in routes::all() {
        paths[format!("{PREFIX}{}", route.path.trim_end_matches('/'))][route.method.to_lowercase()] =
            describe(route, &mut generator);
    }
    let mut schemas = generator.take_definitions(true);
    schemas.insert("Failure".into(), failure());
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Keepsake", "version": env!("CARGO_PKG_VERSION"), "description": "Times are UTC milliseconds, and sizes are UTF-8 bytes."},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    })
}

fn body(description: &str, schema: &Value) -> Value {
    json!({"description": description, "content": {"application/json": {"schema": schema}}})
}

fn describe(route: Route, generator: &mut SchemaGenerator) -> Value {
    let operation = route.operation;
    let (mut input, output) =
        if operation.name == "workflow" { workflow(generator) } else { schemas(operation, generator) };
    let mut parameters = Vec::new();
    if route.path.contains("{space}") {
        let description = "The space's id, or the name of one that you own.";
        parameters.push(json!({"name": "space", "in": "path", "required": true, "description": description, "schema": {"type": "string"}}));
    }
    for field in ["id", "name"].into_iter().filter(|field| route.path.contains(&format!("{{{field}}}"))) {
        parameters
            .push(json!({"name": field, "in": "path", "required": true, "schema": take_field(&mut input, field)}));
    }
    if route.writes_record() {
        input["properties"]["type"] = json!({"type": "string", "enum": RECORD_TYPES});
    }
    if operation.key.keeps_receipt() {
        parameters.push(json!({
            "name": "Idempotency-Key", "in": "header", "required": operation.key == KeyUse::Required,
            "description": "Every write needs one. The same key and input again return the first reply.",
            "schema": {"type": "string", "minLength": 1, "maxLength": 128},
        }));
    }
    let mut described = json!({
        "operationId": operation.name,
        "summary": operation.summary(),
        "security": [{"token": operation.scope.as_slice()}],
        "responses": {
            route.status.to_string(): body("The result.", &output),
            "default": body("A failure.", &json!({"$ref": "#/components/schemas/Failure"})),
        },
    });
    if route.takes_query() {
        let fields = input["properties"].as_object().into_iter().flatten();
        parameters.extend(fields.map(|(name, schema)| query_parameter(name, schema)));
    } else {
        described["requestBody"] = body("The input, up to 2 MiB.", &input);
        described["requestBody"]["required"] = true.into();
    }
    described["parameters"] = parameters.into();
    described
}

/// A query cannot say null, and carries an object as JSON text.
fn query_parameter(name: &str, schema: &Value) -> Value {
    let mut schema = schema["anyOf"].get(0).unwrap_or(schema).clone();
    if let Some(kind) = schema["type"].get(0).cloned() {
        schema["type"] = kind;
    }
    match name {
        "lines" => json!({"name": name, "in": "query", "content": {"application/json": {"schema": schema}}}),
        _ => json!({"name": name, "in": "query", "schema": schema}),
    }
}

fn schemas(operation: &Descriptor, generator: &mut SchemaGenerator) -> (Value, Value) {
    ((operation.input_schema)(generator).to_value(), (operation.output_schema)(generator).to_value())
}

fn workflow(generator: &mut SchemaGenerator) -> (Value, Value) {
    let one_action = |action: &Descriptor| {
        let (mut input, mut output) = schemas(action, generator);
        input["properties"]["action"] = json!({"type": "string", "const": action.name});
        input["required"] =
            input["required"].as_array().into_iter().flatten().cloned().chain(["action".into()]).collect();
        input["title"] = action.name.into();
        output["title"] = format!("{} result", action.name).into();
        (input, output)
    };
    let (inputs, outputs): (Vec<Value>, Vec<Value>) = workflow_actions().iter().map(one_action).unzip();
    (json!({ "oneOf": inputs }), json!({ "anyOf": outputs }))
}

fn take_field(schema: &mut Value, name: &str) -> Option<Value> {
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|field| field != name);
    }
    schema.get_mut("properties")?.as_object_mut()?.shift_remove(name)
}

fn failure() -> Value {
    let codes: Vec<&str> = Code::ALL.iter().map(|code| code.as_str()).collect();
    json!({"type": "object", "required": ["error"], "properties": {"error": {
        "type": "object",
        "required": ["code", "message", "next", "status"],
        "properties": {
            "code": {"type": "string", "description": "Stable. Later releases may add codes.", "examples": codes},
            "message": {"type": "string", "description": "The cause."},
            "next": {"type": "string", "description": "The step to take."},
            "status": {"type": "integer"},
        },
    }}})
}
