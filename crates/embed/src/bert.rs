//! BERT's forward pass, with mean pooling. Texts lie end to end, so none is padded.

use keepsake_model::Result;
use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::Deserialize;

use crate::linear::Linear;
use crate::unusable;
use crate::weights::{Table, Weights};

thread_local!(static FLOATS: GemmExecutor = GemmExecutor::default());

#[derive(Deserialize)]
pub(crate) struct Config {
    model_type: String,
    hidden_act: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
    pub max_position_embeddings: usize,
}

struct Norm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    fn load(file: &Weights, name: &str, config: &Config) -> Result<Self> {
        let read = |part| file.read(&format!("{name}.LayerNorm.{part}"), 1, config.hidden_size);
        Ok(Self { scale: read("weight")?, bias: read("bias")?, epsilon: config.layer_norm_eps })
    }

    fn add_and_apply(&self, state: &mut [f32], change: &[f32]) {
        state.iter_mut().zip(change).for_each(|(value, change)| *value += change);
        for row in state.chunks_mut(self.scale.len()) {
            let mean = Sum::new(row).dispatch() / row.len() as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: 1.0 / (variance + self.epsilon).sqrt(),
                element_scale: Some(&self.scale),
                element_bias: Some(&self.bias),
                ..NormalizeOptions::default()
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

struct Layer {
    queries_keys_values: Linear,
    attended: Linear,
    attended_norm: Norm,
    widen: Linear,
    narrow: Linear,
    norm: Norm,
}

impl Layer {
    fn load(file: &Weights, number: usize, config: &Config) -> Result<Self> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let name = |part: &str| format!("encoder.layer.{number}.{part}");
        let attention = ["query", "key", "value"].map(|part| name(&format!("attention.self.{part}")));
        Ok(Self {
            queries_keys_values: Linear::load(file, &attention, width, width)?,
            attended: Linear::load(file, &[name("attention.output.dense")], width, width)?,
            attended_norm: Norm::load(file, &name("attention.output"), config)?,
            widen: Linear::load(file, &[name("intermediate.dense")], width, inner)?,
            narrow: Linear::load(file, &[name("output.dense")], inner, width)?,
            norm: Norm::load(file, &name("output"), config)?,
        })
    }
}

pub(crate) struct Bert {
    file: Weights,
    width: usize,
    heads: usize,
    words: Table,
    /// Each with the first token type added.
    positions: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn load(file: Weights, config: &Config, most_tokens: usize) -> Result<Self> {
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        if (config.model_type.as_str(), config.hidden_act.as_str()) != ("bert", "gelu") {
            return Err(unusable(format_args!(
                "it is a {} model, and only BERT with GELU runs here",
                config.model_type
            ))
            .with_next("Serve it from Ollama or llama.cpp, and name that with --endpoint."));
        }
        let sizes = [width, heads, config.intermediate_size, config.num_hidden_layers];
        if sizes.iter().any(|size| !(1..=16_384).contains(size)) || width % heads != 0 {
            return Err(unusable("the sizes in its config.json make no sense"));
        }
        let mut positions = file.read("embeddings.position_embeddings.weight", most_tokens, width)?;
        let first_type = file.read("embeddings.token_type_embeddings.weight", 1, width)?;
        positions.iter_mut().zip(first_type.iter().cycle()).for_each(|(value, more)| *value += more);
        let layers = (0..config.num_hidden_layers).into_par_iter().map(|number| Layer::load(&file, number, config));
        Ok(Self {
            layers: layers.collect::<Result<_>>()?,
            words: file.table("embeddings.word_embeddings.weight", width)?,
            norm: Norm::load(&file, "embeddings", config)?,
            file,
            width,
            heads,
            positions,
        })
    }

    /// Each text has from one token to `most_tokens`.
    pub fn embed(&self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let (mut state, mut positions) = (Vec::new(), Vec::<f32>::new());
        for text in texts {
            positions.extend(self.positions.iter().take(text.len() * self.width));
            for token in text {
                state.extend(self.file.rows(&self.words, *token as usize, 1)?);
            }
        }
        self.norm.add_and_apply(&mut state, &positions);

        for layer in &self.layers {
            let (projected, mut attended) = (layer.queries_keys_values.apply(&state)?, vec![0.0; state.len()]);
            let mut first = 0;
            for text in texts {
                let span = first * self.width..(first + text.len()) * self.width;
                self.attend(&projected[3 * span.start..3 * span.end], &mut attended[span])?;
                first += text.len();
            }
            layer.attended_norm.add_and_apply(&mut state, &layer.attended.apply(&attended)?);
            let mut wide = layer.widen.apply(&state)?;
            Gelu {}.map_mut(&mut wide);
            layer.norm.add_and_apply(&mut state, &layer.narrow.apply(&wide)?);
        }

        let mut tokens = state.chunks(self.width);
        let pool = |text: &Vec<u32>| {
            let mut sum = vec![0.0; self.width];
            for token in tokens.by_ref().take(text.len()) {
                sum.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
            }
            sum
        };
        Ok(texts.iter().map(pool).collect())
    }

    /// Self-attention over one text.
    fn attend(&self, projected: &[f32], output: &mut [f32]) -> Result<()> {
        let (tokens, size) = (output.len() / self.width, self.width / self.heads);
        let (mut scores, mut mixed) = (vec![0.0; tokens * tokens], vec![0.0; tokens * size]);
        for head in 0..self.heads {
            let part = |number: usize| {
                let data = &projected[number * self.width + head * size..];
                Matrix::from_slice_with_strides([tokens, size], data, [3 * self.width, 1]).map_err(unusable)
            };
            multiply(part(0)?, part(1)?.transposed(), 1.0 / (size as f32).sqrt(), &mut scores)?;
            for row in scores.chunks_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            multiply(Matrix::from_data([tokens, tokens], &scores[..]), part(2)?, 1.0, &mut mixed)?;
            for (row, mixed) in output.chunks_mut(self.width).zip(mixed.chunks(size)) {
                row[head * size..][..size].copy_from_slice(mixed);
            }
        }
        Ok(())
    }
}

fn multiply(left: Matrix, right: Matrix, alpha: f32, product: &mut [f32]) -> Result<()> {
    let options = GemmOptions { alpha, ..GemmOptions::default() };
    FLOATS
        .with(|floats| floats.gemm(product, GemmInputA::Unpacked(left), GemmInputB::Unpacked(right), options))
        .map_err(unusable)
}
