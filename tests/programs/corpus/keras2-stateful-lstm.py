# Stateful LSTM over a sliding window
import math
import numpy
from keras.models import Sequential
from keras.layers import Dense
from keras.layers.recurrent import LSTM


def create_dataset(dataset, look_back=1):
    dataX, dataY = [], []
    for i in range(len(dataset) - look_back):
        dataX.append(dataset[i:(i + look_back), 0])
        dataY.append(dataset[i + look_back, 0])
    return numpy.array(dataX), numpy.array(dataY)


numpy.random.seed(7)
dataset = numpy.sin(numpy.arange(50) / 4.0).reshape(-1, 1).astype('float32')
train_size = int(len(dataset) * 0.66)
train, test = dataset[0:train_size, :], dataset[train_size:len(dataset), :]
look_back = 5
trainX, trainY = create_dataset(train, look_back)
testX, testY = create_dataset(test, look_back)
# [samples, time steps, features]
trainX = numpy.reshape(trainX, (trainX.shape[0], trainX.shape[1], 1))
testX = numpy.reshape(testX, (testX.shape[0], testX.shape[1], 1))

batch_size = 4
model = Sequential()
model.add(LSTM(6, batch_input_shape=(batch_size, look_back, 1), stateful=True, return_sequences=True))
model.add(LSTM(3, stateful=True))
model.add(Dense(1))
model.compile(loss='mean_squared_error', optimizer='adam')
for i in range(2):
    model.fit(trainX, trainY, epochs=1, batch_size=batch_size, verbose=2, shuffle=False)
    model.reset_states()

testPredict = model.predict(testX, batch_size=batch_size)
testScore = math.sqrt(numpy.mean((testY - testPredict[:, 0]) ** 2))
print('Test Score: %.2f RMSE' % (testScore))
testPredictPlot = numpy.empty_like(dataset)
testPredictPlot[:, :] = numpy.nan
testPredictPlot[train_size + look_back:, :] = testPredict
