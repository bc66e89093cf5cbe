@NullMarked
package io.dimstream.sandbox.internal;

import org.jspecify.annotations.NullMarked;
