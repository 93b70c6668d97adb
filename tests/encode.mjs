// node encode.mjs EXPORT_FOLDER < texts.json, in a folder where npm's @huggingface/tokenizers is installed
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const { Tokenizer } = createRequire(`${process.cwd()}/`)("@huggingface/tokenizers");
const read = (file) => JSON.parse(readFileSync(file, "utf8"));
const folder = process.argv[2];
const tokenizer = new Tokenizer(read(`${folder}/tokenizer.json`), read(`${folder}/tokenizer_config.json`));
const results = read(0).map((text) => {
  const { ids } = tokenizer.encode(text);
  return [ids, tokenizer.decode(ids, { skip_special_tokens: true })];
});
console.log(JSON.stringify(results));
