@NullMarked
package io.dimstream.sandbox.internal.server;

import org.jspecify.annotations.NullMarked;
