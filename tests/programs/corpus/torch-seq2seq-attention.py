import random

import torch
import torch.nn as nn
import torch.nn.functional as F

INPUT_DIM = 31
OUTPUT_DIM = 27
EMB_DIM = 10
ENC_HID_DIM = 14
DEC_HID_DIM = 18
PAD_IDX = 0


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(INPUT_DIM, EMB_DIM)
        self.rnn = nn.GRU(EMB_DIM, ENC_HID_DIM, bidirectional=True)
        self.fc = nn.Linear(ENC_HID_DIM * 2, DEC_HID_DIM)

    def forward(self, src):
        # src = [src len, batch size]
        outputs, hidden = self.rnn(self.embedding(src))
        hidden = torch.tanh(self.fc(torch.cat((hidden[-2, :, :], hidden[-1, :, :]), dim=1)))
        return outputs, hidden


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.attn = nn.Linear(ENC_HID_DIM * 2 + DEC_HID_DIM, DEC_HID_DIM)
        self.v = nn.Linear(DEC_HID_DIM, 1, bias=False)

    def forward(self, hidden, memory):
        hidden = hidden.unsqueeze(1).repeat(1, memory.shape[1], 1)
        energy = torch.tanh(self.attn(torch.cat((hidden, memory), dim=2)))
        return F.softmax(self.v(energy).squeeze(2), dim=1)


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = Attention()
        self.embedding = nn.Embedding(OUTPUT_DIM, EMB_DIM)
        self.rnn = nn.GRU(ENC_HID_DIM * 2 + EMB_DIM, DEC_HID_DIM)
        self.fc_out = nn.Linear(DEC_HID_DIM, OUTPUT_DIM)

    def forward(self, token, hidden, encoder_outputs):
        embedded = self.embedding(token.unsqueeze(0))
        memory = encoder_outputs.permute(1, 0, 2)
        a = self.attention(hidden, memory).unsqueeze(1)
        context = torch.bmm(a, memory).permute(1, 0, 2)
        output, hidden = self.rnn(torch.cat((embedded, context), dim=2), hidden.unsqueeze(0))
        return self.fc_out(output.squeeze(0)), hidden.squeeze(0)


class Seq2Seq(nn.Module):
    def __init__(self, encoder, decoder):
        super().__init__()
        self.encoder = encoder
        self.decoder = decoder

    def forward(self, src, trg, teacher_forcing_ratio=0.5):
        trg_len, batch_size = trg.shape
        outputs = torch.zeros(trg_len, batch_size, OUTPUT_DIM)
        encoder_outputs, hidden = self.encoder(src)
        token = trg[0, :]
        for t in range(1, trg_len):
            output, hidden = self.decoder(token, hidden, encoder_outputs)
            outputs[t] = output
            teacher_force = random.random() < teacher_forcing_ratio
            token = trg[t] if teacher_force else output.argmax(1)
        return outputs


model = Seq2Seq(Encoder(), Decoder())
optimizer = torch.optim.Adam(model.parameters())
criterion = nn.CrossEntropyLoss(ignore_index=PAD_IDX)
src = torch.randint(1, INPUT_DIM, (9, 4))
trg = torch.randint(1, OUTPUT_DIM, (7, 4))

for epoch in range(2):
    optimizer.zero_grad()
    output = model(src, trg)
    loss = criterion(output[1:].view(-1, output.shape[-1]), trg[1:].view(-1))
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
    optimizer.step()
    print(f'Epoch: {epoch+1:02} | Train Loss: {loss.item():.3f}')
