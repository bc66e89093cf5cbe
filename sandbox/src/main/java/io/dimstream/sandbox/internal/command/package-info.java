@NullMarked
package io.dimstream.sandbox.internal.command;

import org.jspecify.annotations.NullMarked;
