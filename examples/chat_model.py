"""From conversations to a tiny chat model that stops when it should: `python chat_model.py CHATS.jsonl`.

Each line of the file has "messages". It needs the `examples` extra, and takes a few minutes on two cores.
"""

import argparse
from pathlib import Path

from datasets import Dataset
from transformers import AutoTokenizer, GenerationConfig, LlamaConfig, LlamaForCausalLM, set_seed
from trl import SFTConfig, SFTTrainer

import andrea_tok

BATCH_SIZE = 8

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("conversations")
parser.add_argument("--output", type=Path, default=Path("chat-model"))
parser.add_argument("--vocab-size", type=int, default=2048)
parser.add_argument("--method", default="guided", help="portable, for a model that runs in llama.cpp")
parser.add_argument("--split", help="marked, for one form of every word")
parser.add_argument("--steps", type=int, default=600)
parser.add_argument("--prompts", type=int, default=50, help="how many conversations to hold out")
args = parser.parse_args()
set_seed(0)
conversations = Dataset.from_json(args.conversations).select_columns("messages")
data = conversations.train_test_split(args.prompts, seed=0)

# The vocabulary learns from just what the model will read.
tok = andrea_tok.train(data["train"], method=args.method, split=args.split, vocab_size=args.vocab_size, chat="chatml")
andrea_tok.export(tok, args.output / "tokenizer")
tok.save(args.output / "vocab.json")
tokenizer = AutoTokenizer.from_pretrained(args.output / "tokenizer")

ids = {"bos_token_id": tok.bos_id, "eos_token_id": tok.eos_id, "pad_token_id": tok.pad_id}
shape = {"hidden_size": 128, "intermediate_size": 384, "num_hidden_layers": 2, "num_attention_heads": 4}
model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tok), tie_word_embeddings=True, **shape, **ids))
model.generation_config = GenerationConfig.from_pretrained(args.output / "tokenizer")
settings = SFTConfig(
    args.output / "model",
    assistant_only_loss=True,
    max_length=256,
    max_steps=args.steps,
    per_device_train_batch_size=BATCH_SIZE,
    learning_rate=3e-3,
    warmup_steps=args.steps // 20,
    logging_steps=100,
    save_strategy="no",
    gradient_checkpointing=False,
    bf16=False,
    report_to="none",
)
seen = data["train"].take(min(len(data["train"]), BATCH_SIZE * args.steps))  # the trainer would encode the rest in vain
trainer = SFTTrainer(model, settings, train_dataset=seen, processing_class=tokenizer)
trainer.train()
trainer.save_model()

model.eval()
stopped = 0
for messages in data["test"]["messages"]:
    roles = [message["role"] for message in messages]
    prompt = messages[: roles.index("assistant")]
    inputs = tokenizer.apply_chat_template(prompt, add_generation_prompt=True, return_tensors="pt").to(model.device)
    (prompt_ids,) = inputs.input_ids
    (all_ids,) = model.generate(**inputs, max_new_tokens=100, do_sample=True, temperature=0.7)
    reply = all_ids[len(prompt_ids) :]
    if reply[-1] == tok.eos_id:
        stopped += 1
    print(f"user:      {prompt[-1]['content']!r}\nassistant: {tok.decode(reply)!r}")
print(f"{stopped} of {args.prompts} replies ended on EOS")
