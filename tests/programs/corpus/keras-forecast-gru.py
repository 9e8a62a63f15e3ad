# multivariate, multi-step forecasting
from numpy import array, hstack, linspace, sin, cos
from sklearn.preprocessing import MinMaxScaler
from keras import Sequential
from keras.layers import GRU, Conv1D, Dense, RepeatVector, SimpleRNN, TimeDistributed


def split_sequences(sequences, n_in, n_out):
    X, y = list(), list()
    for i in range(len(sequences)):
        end = i + n_in
        if end + n_out > len(sequences):
            break
        X.append(sequences[i:end, :])
        y.append(sequences[end:end + n_out, :2])
    return array(X), array(y)


t = linspace(0, 10, 48)
columns = [sin(t), cos(t), t, t ** 2]
dataset = hstack([c.reshape((len(c), 1)) for c in columns])
scaler = MinMaxScaler(feature_range=(0, 1))
scaled = scaler.fit_transform(dataset)

n_steps_in, n_steps_out = 9, 3
X, y = split_sequences(scaled, n_steps_in, n_steps_out)
n_features = X.shape[2]
print(X.shape, y.shape)

model = Sequential()
model.add(Conv1D(6, 2, padding='causal', dilation_rate=2, activation='relu', input_shape=(n_steps_in, n_features)))
model.add(GRU(12))
model.add(RepeatVector(n_steps_out))
model.add(SimpleRNN(8, activation='relu', return_sequences=True))
model.add(TimeDistributed(Dense(2)))
model.compile(optimizer='adam', loss='mse')
model.fit(X, y, epochs=2, verbose=0)

x_input = scaled[-n_steps_in:]
x_input = x_input.reshape((1, n_steps_in, n_features))
yhat = model.predict(x_input, verbose=0)
error = yhat[0] - y[-1]
print(yhat)
