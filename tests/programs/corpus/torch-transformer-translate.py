import math
from typing import Optional, Tuple

import torch
from torch import Tensor, nn

SRC_VOCAB_SIZE, TGT_VOCAB_SIZE = 41, 37
EMB_SIZE = 24
NHEAD = 3
PAD_IDX = 1


class PositionalEncoding(nn.Module):
    def __init__(self, d_model: int, dropout: float = 0.1, max_len: int = 50) -> None:
        super().__init__()
        self.dropout = nn.Dropout(p=dropout)
        position = torch.arange(max_len).unsqueeze(1)
        div_term = torch.exp(torch.arange(0, d_model, 2) * (-math.log(10000.0) / d_model))
        pe = torch.zeros(max_len, d_model)
        pe[:, 0::2] = torch.sin(position * div_term)
        pe[:, 1::2] = torch.cos(position * div_term)
        self.register_buffer('pe', pe.unsqueeze(0))

    def forward(self, x: Tensor) -> Tensor:
        return self.dropout(x + self.pe[:, :x.size(1)])


class Translator(nn.Module):
    def __init__(self, emb_size: int, nhead: int, dim_feedforward: int = 44):
        super().__init__()
        self.src_emb = nn.Embedding(SRC_VOCAB_SIZE, emb_size, padding_idx=PAD_IDX)
        self.tgt_emb = nn.Embedding(TGT_VOCAB_SIZE, emb_size, padding_idx=PAD_IDX)
        self.pos = PositionalEncoding(emb_size)
        self.transformer = nn.Transformer(d_model=emb_size, nhead=nhead, num_encoder_layers=2,
                                          num_decoder_layers=2, dim_feedforward=dim_feedforward,
                                          batch_first=True)
        self.generator = nn.Linear(emb_size, TGT_VOCAB_SIZE)

    def forward(self, src: Tensor, tgt: Tensor, tgt_mask: Tensor, src_pad: Optional[Tensor] = None) -> Tensor:
        outs = self.transformer(self.pos(self.src_emb(src)), self.pos(self.tgt_emb(tgt)), tgt_mask=tgt_mask,
                                src_key_padding_mask=src_pad, memory_key_padding_mask=src_pad)
        return self.generator(outs)


def create_masks(src: Tensor, tgt: Tensor) -> Tuple[Tensor, Tensor]:
    return nn.Transformer.generate_square_subsequent_mask(tgt.shape[1]), src == PAD_IDX


model = Translator(EMB_SIZE, NHEAD)
for p in model.parameters():
    if p.dim() > 1:
        nn.init.xavier_uniform_(p)
loss_fn = nn.CrossEntropyLoss(ignore_index=PAD_IDX)
optimizer = torch.optim.Adam(model.parameters(), lr=1.0, betas=(0.9, 0.98), eps=1e-9)
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda s: min((s + 1) ** -0.5, (s + 1) * 400 ** -1.5))

src = torch.randint(2, SRC_VOCAB_SIZE, (5, 11))
tgt = torch.randint(2, TGT_VOCAB_SIZE, (5, 10))
for step in range(2):
    tgt_input, tgt_out = tgt[:, :-1], tgt[:, 1:]
    tgt_mask, src_pad = create_masks(src, tgt_input)
    logits = model(src, tgt_input, tgt_mask, src_pad)
    loss = loss_fn(logits.permute(0, 2, 1), tgt_out)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    scheduler.step()
    print(f"step {step} lr {scheduler.get_last_lr()[0]:.2e} ppl {math.exp(loss.item()):8.2f}")
