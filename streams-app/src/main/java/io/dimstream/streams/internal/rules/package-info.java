@NullMarked
package io.dimstream.streams.internal.rules;

import org.jspecify.annotations.NullMarked;
