'use strict';
const { claimed } = require('./events.cjs');

// Jest 30 looks for paths in the list, and earlier versions for objects.
module.exports = (files) => ({ filtered: files.filter((file) => claimed().wants(file)).flatMap((test) => [test, { test }]) });
