"""Train a tiny model on a mix whose weights follow its losses: `python mixed_training.py BOOKS ARTICLES CHATS`.

Each argument is a file or a folder of text. It needs PyTorch, and takes about a minute on two cores.
"""

import argparse
from pathlib import Path

import torch
from torch.nn.functional import cross_entropy

import andrea_tok

CONTEXT = 128
BATCH_SIZE = 16
WIDTH = 64
MEASURED_WINDOWS = 32  # of each source's validation text

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sources", nargs=3, metavar="SOURCE")
parser.add_argument("--output", type=Path, default=Path("mixed-model"))
parser.add_argument("--vocab-size", type=int, default=2048)
parser.add_argument("--steps", type=int, default=100, help="between two changes of the weights")
args = parser.parse_args()
torch.manual_seed(0)

# One mix serves the vocabulary and the token files. `pack` warns that it writes each source once, whatever
# its weight. That is what we want here, since the stream follows the weights.
mix = andrea_tok.Mix([{"name": path, "path": path, "weight": 1} for path in args.sources])
tok = andrea_tok.train(mix, vocab_size=args.vocab_size, chat="chatml")
tokens = args.output / "tokens"
andrea_tok.pack(tok, mix, tokens, val=0.02)
tok.save(args.output / "vocab.json")


class TinyModel(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = torch.nn.Embedding(len(tok), WIDTH)
        self.layer = torch.nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.head = torch.nn.Linear(WIDTH, len(tok))

    def forward(self, inputs, targets):
        """Give the loss of each target. It is 0 where a mask has made the target -100."""
        states, _ = self.layer(self.embedding(inputs))
        logits = self.head(states)
        return cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="none")


def new_run():
    """Make all that a checkpoint must hold. Each part has state_dict and load_state_dict."""
    model = TinyModel()
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-2)
    stream = andrea_tok.TokenStream(tokens, tok, CONTEXT, BATCH_SIZE, seed=0)
    return model, optimiser, stream


@torch.no_grad()
def validation_loss(model, source):
    """Measure a source in bits per byte, which can be compared between sources whose tokens differ in length."""
    data = andrea_tok.TokenDataset(tokens, tok, CONTEXT, split="val", source=source)
    inputs, targets = next(iter(torch.utils.data.DataLoader(data, MEASURED_WINDOWS)))
    return andrea_tok.bits_per_byte(model(inputs, targets), targets, tok)


def train(model, optimiser, stream, rounds):
    """Train, and give the inputs of every step. After each round, a source with a higher loss gets more weight."""
    seen = []
    for _ in range(rounds):
        for _ in range(args.steps):
            inputs, targets, _ = map(torch.from_numpy, next(stream))
            loss = model(inputs, targets).sum() / (targets != -100).sum()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            seen.append(inputs)
        losses = {source: validation_loss(model, source) for source in stream.sources}
        stream.set_weights(losses)
        for source, loss in losses.items():
            weight = stream.weights[source]
            print(f"  {loss:.3f} bits per byte, {stream.epochs[source]:.3f} epochs, next weight {weight:.0%}: {source}")
        print()
    return seen


checkpoint = args.output / "checkpoint.pt"
run = new_run()
print("Up to a checkpoint:")
train(*run, rounds=3)
torch.save([part.state_dict() for part in run], checkpoint)
print("Going straight on:")
straight = train(*run, rounds=2)

print("Resumed from the checkpoint:")
run = new_run()
for part, state in zip(run, torch.load(checkpoint), strict=True):
    part.load_state_dict(state)
resumed = train(*run, rounds=2)
same = sum(torch.equal(one, other) for one, other in zip(straight, resumed, strict=True))
print(f"{same} of {len(straight)} batches are the same after resuming")
